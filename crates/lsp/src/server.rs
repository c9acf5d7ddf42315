//! Reads the editor's messages, and hands each to whatever answers it.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use behaviorc_diagnostic::Interrupt;
use behaviorc_grammar::SourceFile;
use behaviorc_grammar::symbols::Symbols;
use behaviorc_pack::{Files, load_symbols};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value, json};

use crate::checker::{Board, Change, Checked, Checker, Job};
use crate::documents::{Documents, pack_of, path_of};
use crate::positions::{Lines, Position};
use crate::publisher::Publisher;
use crate::samples::Logs;
use crate::wire::{self, Outbox};
use crate::{completion, editing, navigation};

/// Serves one editor until it leaves. Returns whether it asked the server to shut down first, as it should.
pub fn serve(mut input: impl BufRead, output: impl Write + Send + 'static, logs: impl Logs) -> io::Result<bool> {
    let outbox = Arc::new(Outbox::new(output));
    let (mut logs, mut server, mut is_shut_down) = (Some(logs), None, false);
    while let Some(body) = wire::read(&mut input)? {
        let Ok(message) = serde_json::from_str(&body) else { continue };
        match (message, &mut server) {
            (Message::Notification(own), _) if own.method == "exit" => break,
            (Message::Request(own), _) if own.method == "shutdown" => {
                is_shut_down = true;
                outbox.send(Response::new_ok(own.id, ()));
            }
            (Message::Request(own), None) => match logs.take_if(|_| own.method == "initialize") {
                Some(logs) => {
                    server = Some(Server::start(own.params, outbox.clone(), Box::new(logs))?);
                    outbox.send(Response::new_ok(own.id, capabilities()));
                }
                None => outbox.send(refusal(own.id, ErrorCode::ServerNotInitialized, "`initialize` comes first")),
            },
            (Message::Request(own), Some(server)) => server.answer(own),
            (Message::Notification(own), Some(server)) => server.note(&own),
            (Message::Notification(_) | Message::Response(_), _) => {}
        }
    }
    Ok(is_shut_down)
}

fn capabilities() -> Value {
    json!({
        "serverInfo": { "name": "behaviorc", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            // Each change comes as the whole text.
            "textDocumentSync": { "openClose": true, "change": 1, "save": true },
            "completionProvider": { "triggerCharacters": ["(", "$"] },
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "codeLensProvider": {},
            "definitionProvider": true,
            "documentFormattingProvider": true,
            "documentHighlightProvider": true,
            "documentSymbolProvider": true,
            "hoverProvider": true,
            "referencesProvider": true,
            "renameProvider": { "prepareProvider": true },
        },
    })
}

fn refusal(id: RequestId, code: ErrorCode, message: &str) -> Response {
    Response::new_err(id, code as i32, message.to_owned())
}

/// A request about one file of rules.
pub(crate) struct Question<'a> {
    pub params: &'a Value,
    pub documents: &'a Documents,
    /// The path of the file's pack, its symbols, and what is known of it.
    pub pack: &'a Path,
    pub symbols: &'a Symbols,
    pub checked: Checked,
    /// The file's number among those of the symbols.
    pub file: usize,
    pub text: &'a str,
    pub lines: Lines<'a>,
    /// The byte at the request's position, or 0 if it has none.
    pub offset: usize,
}

/// The result of a request, or why it is refused.
pub(crate) type Answer = Result<Value, String>;

struct Server {
    outbox: Arc<Outbox>,
    documents: Documents,
    board: Board,
    jobs: Sender<Job>,
    /// That of the checker's present work.
    interrupt: Interrupt,
    /// What the editor said that it can do.
    client: Value,
}

impl Server {
    fn start(mut params: Value, outbox: Arc<Outbox>, logs: Box<dyn Logs>) -> io::Result<Self> {
        const STACK: usize = 16 << 20;
        let client = params.get_mut("capabilities").map(Value::take).unwrap_or_default();
        let (board, (jobs, queue)) = (Board::default(), mpsc::channel());
        let checker = Checker {
            logs,
            outbox: outbox.clone(),
            board: board.clone(),
            refreshes_lenses: client["workspace"]["codeLens"]["refreshSupport"] == true,
            publisher: Publisher::default(),
            requests: 0,
        };
        thread::Builder::new().stack_size(STACK).spawn(move || checker.run(&queue))?;
        Ok(Self { outbox, documents: Documents::default(), board, jobs, interrupt: Interrupt::default(), client })
    }

    fn note(&mut self, Notification { method, params }: &Notification) {
        let document = &params["textDocument"];
        let (uri, version) = (document["uri"].as_str(), document["version"].as_i64());
        let change = params["contentChanges"].as_array().and_then(|changes| changes.last());
        match (method.as_str(), uri, change.unwrap_or(document)["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(uri), Some(text)) => {
                self.documents.set(uri, version, text)
            }
            ("textDocument/didClose", Some(uri), _) => self.documents.close(uri),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", ..) => {}
            ("initialized", ..) => return self.ask_to_watch(),
            _ => return,
        }
        std::mem::take(&mut self.interrupt).raise();
        let (documents, interrupt) = (self.documents.clone(), self.interrupt.clone());
        _ = self.jobs.send(Job::Check(Change { documents, file: uri.map(path_of), interrupt }));
    }

    /// Asks to hear of the changes that other programs make.
    fn ask_to_watch(&self) {
        if self.client["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
            let watchers =
                ["**/*.{bhv,hddl}", "**/{pack.toml,weights.bin,acts.bin}"].map(|glob| json!({ "globPattern": glob }));
            let method = "workspace/didChangeWatchedFiles";
            let params = json!({ "registrations": [{ "id": method, "method": method, "registerOptions": { "watchers": watchers } }] });
            self.outbox.send(Request::new(method.to_owned().into(), "client/registerCapability".to_owned(), params));
        }
    }

    fn answer(&self, request: Request) {
        let (answer, waits): (fn(&Question) -> Answer, bool) = match request.method.as_str() {
            "textDocument/codeAction" => (editing::quick_fixes, false),
            "textDocument/codeLens" => (navigation::counts, true),
            "textDocument/completion" => (completion::complete, false),
            "textDocument/definition" => (navigation::definition, false),
            "textDocument/documentHighlight" => (navigation::highlights, false),
            "textDocument/documentSymbol" => (navigation::outline, false),
            "textDocument/formatting" => (editing::format, false),
            "textDocument/hover" => (navigation::hover, false),
            "textDocument/prepareRename" => (editing::prepare_rename, false),
            "textDocument/references" => (navigation::references, false),
            "textDocument/rename" => (editing::rename, false),
            _ => {
                return self.outbox.send(refusal(
                    request.id,
                    ErrorCode::MethodNotFound,
                    "behaviorc does not offer this",
                ));
            }
        };
        let (documents, board, outbox) = (self.documents.clone(), self.board.clone(), self.outbox.clone());
        let respond = move || {
            outbox.send(match catch_unwind(AssertUnwindSafe(|| ask(answer, &request.params, &documents, &board))) {
                Ok(Ok(result)) => Response::new_ok(request.id, result),
                Ok(Err(cause)) => refusal(request.id, ErrorCode::RequestFailed, &cause),
                Err(_) => refusal(request.id, ErrorCode::InternalError, "behaviorc has a bug; please report it"),
            });
        };
        if waits { _ = self.jobs.send(Job::Then(Box::new(respond))) } else { respond() }
    }
}

/// What `answer` says of the file that `params` name, or nothing if that is no file of rules.
fn ask(answer: fn(&Question) -> Answer, params: &Value, documents: &Documents, board: &Board) -> Answer {
    let path: PathBuf = path_of(params["textDocument"]["uri"].as_str().ok_or("the request names no document")?);
    let own = documents.canonical(&path);
    let is_asked = |file: &SourceFile| !file.is_hddl() && documents.canonical(Path::new(&file.name)) == own;
    let (mut pack, mut symbols) = (pack_of(&path), load_symbols(documents, pack_of(&path)));
    // A request about every use of a name is for the largest open pack that has this file.
    if params.get("newName").is_some() || params["context"].get("includeDeclaration").is_some() {
        for other in BTreeSet::from_iter(documents.iter().map(|(_, document)| &document.pack)) {
            let more = load_symbols(documents, other);
            if more.files.len() > symbols.files.len() && more.files.iter().any(is_asked) {
                (pack, symbols) = (other, more);
            }
        }
    }
    let symbols = &symbols;
    let Some(file) = symbols.files.iter().position(is_asked) else { return Ok(Value::Null) };
    let text = &symbols.files[file].text;
    let lines = Lines::new(text);
    let offset = lines.offset(serde_json::from_value::<Position>(params["position"].clone()).unwrap_or_default());
    answer(&Question { params, documents, pack, symbols, checked: board.get(pack), file, text, lines, offset })
}
