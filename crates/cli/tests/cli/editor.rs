//! `behaviorc lsp`, by its messages. `editors/neovim/test.lua` drives it from a real editor.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::{Scratch, command, root};

struct Editor {
    scratch: Scratch,
    server: Child,
    replies: BufReader<ChildStdout>,
    /// The text of `a.bhv`, which is the one that is edited, and the place of its cursor.
    text: String,
    cursor: Value,
    /// The last diagnostics of each file, by its name.
    diagnostics: Value,
}

impl Editor {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = Scratch::new();
        files.iter().for_each(|(name, text)| _ = scratch.write(name, text));
        let mut server = command(&root(), "lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("it runs");
        let replies = BufReader::new(server.stdout.take().expect("it is piped"));
        let mut editor =
            Self { scratch, server, replies, text: String::new(), cursor: json!({}), diagnostics: json!({}) };
        editor.ask("initialize", json!({ "capabilities": {} }));
        editor
    }

    fn document(&self) -> Value {
        json!({ "uri": format!("file://{}", self.scratch.path("a.bhv").display()) })
    }

    fn send(&mut self, body: &[u8]) {
        let message = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        self.server.stdin.as_mut().expect("it is piped").write_all(&message).expect("the server is there");
    }

    /// Gives `a.bhv` this text, with the cursor at any `‸`, and waits until that has been checked.
    fn set(&mut self, text: &str) -> &mut Self {
        let before = text.split('‸').next().unwrap_or_default();
        let character = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        (self.text, self.cursor) =
            (text.replace('‸', ""), json!({ "line": before.matches('\n').count(), "character": character }));
        let params = json!({ "textDocument": self.document(), "contentChanges": [{ "text": self.text }] });
        self.send(json!({ "method": "textDocument/didChange", "params": params }).to_string().as_bytes());
        self.ask("textDocument/codeLens", json!({}));
        self
    }

    /// The result of a request at the cursor, or the message of its error.
    fn ask(&mut self, method: &str, mut params: Value) -> Value {
        (params["textDocument"], params["position"]) = (self.document(), self.cursor.clone());
        params["range"] = json!({ "start": self.cursor, "end": self.cursor });
        self.send(json!({ "id": 1, "method": method, "params": params }).to_string().as_bytes());
        loop {
            let mut header = String::new();
            for _ in 0..2 {
                self.replies.read_line(&mut header).expect("the server is there");
            }
            let length = header.trim().trim_start_matches("Content-Length: ").parse().expect("it is still running");
            let reply: Value = serde_json::from_reader(self.replies.by_ref().take(length)).expect("it writes JSON");
            match reply["params"]["uri"].as_str().and_then(|uri| uri.rsplit('/').next()) {
                Some(file) => self.diagnostics[file] = reply["params"]["diagnostics"].clone(),
                None => return reply.get("error").map_or(&reply["result"], |error| &error["message"]).clone(),
            }
        }
    }

    /// `a.bhv`, which is ASCII, with those of `edits` that are its own.
    fn edited(&self, edits: &Value) -> String {
        let own = edits["changes"].get(self.document()["uri"].as_str().unwrap_or_default()).unwrap_or(edits);
        let offset = |at: &Value| {
            let [line, character] = ["line", "character"].map(|key| at[key].as_u64().unwrap_or(0) as usize);
            self.text.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + character
        };
        let mut edits = own.as_array().unwrap_or_else(|| panic!("{edits}")).clone();
        edits.sort_by_key(|edit| offset(&edit["range"]["start"]));
        edits.iter().rfold(self.text.clone(), |mut text, edit| {
            let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
            text.replace_range(range, edit["newText"].as_str().unwrap_or_default());
            text
        })
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

/// What `pointer` leads to in each of a list.
fn each(list: &Value, pointer: &str) -> Vec<String> {
    let text = |own: &Value| own.as_str().map_or_else(|| own.to_string(), str::to_owned);
    list.as_array().into_iter().flatten().filter_map(|item| item.pointer(pointer)).map(text).collect()
}

const SAMPLES: [(&str, &str); 2] = [
    ("pack.toml", "[columns]\naction = \"event\"\n[log]\nsamples = [\"logs\"]"),
    (
        "logs/day.csv",
        "time,actor,event,object\n1,ann,lift,cup#1\n2,ann,drop,cup#1\n3,bob,lift,tea pot\n4,bob,lift,cup#2\n",
    ),
];

#[test]
fn an_edit_is_checked_with_the_whole_pack_and_past_a_broken_rule() {
    let mut editor = Editor::new(&[("b.bhv", "job : carry+ ;")]);
    editor.set("haul : lift() ;");
    assert!(
        each(&editor.diagnostics["b.bhv"], "/message")[0].starts_with("no token, task or fragment is named `carry`")
    );
    for half in ["carry : lift(actor: ;", "carry : lift(actor:", "carry :", "carry : lift()"] {
        editor.set(&format!("{half}\n// Why.\nwave : oops ;"));
        assert_eq!(editor.diagnostics["b.bhv"], json!([]));
        assert_eq!(each(&editor.diagnostics["a.bhv"], "/range/start/line"), ["0", "2"], "{half}");
    }
}

#[test]
fn a_name_is_renamed_wherever_it_means_the_same_and_nowhere_else() {
    let mut editor = Editor::new(&[]);
    for (before, after) in [
        (
            "‸t : t() ; u : T start(t) end(t) where count(t) > 1 ;",
            "new : t() ; u : new start(new) end(new) where count(new) > 1 ;",
        ),
        (
            "class ‸c : x; class d : c; t : c(c: c | x, o ~ c) ;",
            "class new : x; class d : new; t : new(c: new | x, o ~ c) ;",
        ),
        (
            "token K($a) = k(x: $a, y: $b); t($‸a) : K($a) ; u($a) : k(x: $a) ;",
            "token K($a) = k(x: $a, y: $b); t($new) : K($new) ; u($a) : k(x: $a) ;",
        ),
        (
            "token K = k(y: $b); _f : K ; t : j(y: $‸b) _f ; u : K i(y: $b) ; v : i(y: $b) ;",
            "token K = k(y: $new); _f : K ; t : j(y: $new) _f ; u : K i(y: $new) ; v : i(y: $b) ;",
        ),
        (
            "t($‸a) : j(x: $a) ; extend t : k(x: $a) ; extend t($b) : l(x: $b, y: $a) ;",
            "t($new) : j(x: $new) ; extend t : k(x: $new) ; extend t($b) : l(x: $b, y: $new) ;",
        ),
        ("‸e : e()+ where count(e) > 1 ;", "new : e()+ where count(e) > 1 ;"),
        ("guard ‸g(a); t : g(x: $a) if g($a) ;", "guard new(a); t : g(x: $a) if new($a) ;"),
        (
            "class ‸c : x; action a(w: c) requires p(w, c); action b(c) requires p(c);",
            "class new : x; action a(w: new) requires p(w, new); action b(c) requires p(c);",
        ),
    ] {
        let edits = editor.set(before).ask("textDocument/rename", json!({ "newName": "new" }));
        assert_eq!(editor.edited(&edits), after);
    }
}

#[test]
fn a_rename_that_would_change_what_the_rules_mean_is_refused() {
    let mut editor = Editor::new(&SAMPLES);
    for (text, name, cause) in [
        ("‸t : a() ; u : b() ;", "U", "taken"),
        ("class ‸c : x; t : a(o: c) b(o: pie) ;", "pie", "taken"),
        ("token K = k(y: $b); t : j(x: $‸a) K ;", "$b", "taken"),
        ("t : j(x: $‸a) ;", "a, y: b", "one word"),
        ("class ‸cup : mug; t : lift(object: cup) ;", "vessel", "the samples have `cup`"),
        ("class ‸c : drop; t : c() ;", "lift", "the samples have `lift`"),
        ("‸t : a() ; u : oops ;", "other", "cannot be named"),
        ("‸_f : a() ; t : _f ;", "f", "starts with `_`"),
        ("‸t : a() ; u : t | ;", "v", "mend that first"),
        ("t : ‸a() ;", "b", "not the name"),
    ] {
        let refusal = editor.set(text).ask("textDocument/rename", json!({ "newName": name }));
        assert!(refusal.as_str().is_some_and(|refusal| refusal.contains(cause)), "{text}: {refusal}");
    }
}

#[test]
fn names_lead_to_their_definitions_from_a_rule_that_is_half_written() {
    let mut editor = Editor::new(&[("b.bhv", "\nx : y() ; // no\n// Picks ``` up.\ntoken LIFTS = lift();")]);
    editor.set("class c : d;\nt : LIFTS ;\nextend t : e() ;\nhalf : LI‸FTS (");
    let found = editor.ask("textDocument/definition", json!({}));
    assert!(each(&found, "/uri")[0].ends_with("b.bhv") && each(&found, "/range/start/line") == ["3"], "{found}");
    let uses = editor.ask("textDocument/references", json!({ "context": { "includeDeclaration": false } }));
    assert_eq!(each(&uses, "/range/start/line"), ["1", "3"]);
    let hover = editor.ask("textDocument/hover", json!({}));
    assert_eq!(hover["contents"]["value"], "````bhv\n// Picks ``` up.\ntoken LIFTS = lift();\n````\n");
    assert_eq!(
        each(&editor.ask("textDocument/documentSymbol", json!({})), "/detail"),
        ["class", "task", "extension", "task"]
    );
}

#[test]
fn formatting_and_quick_fixes_mend_the_text() {
    let mut editor = Editor::new(&SAMPLES);
    let edits = editor.set("t:lift( )  drop();").ask("textDocument/formatting", json!({}));
    assert_eq!(editor.edited(&edits), "t : lift() drop() ;\n");
    for (before, after) in [
        ("carry : lift() ; job : ‸cary ;", "carry : lift() ; job : carry ;"),
        ("t : ‸lift ;", "t : lift() ;"),
        ("t : lift()‸\nu : drop() ;", "t : lift();\nu : drop() ;"),
        ("t : lift(object: ‸tea_pot) ;", "t : lift(object: \"tea pot\") ;"),
        ("t : lift(‸objetc: cup) ;", "t : lift(object: cup) ;"),
        ("// Why.\nt : lift(actor: $a) if ‸near($a) ;", "guard near(a);\n\n// Why.\nt : lift(actor: $a) if near($a) ;"),
        ("t : lift() ;\n// Spare.\ntoken ‸K = drop();\n", "t : lift() ;\n"),
    ] {
        let fixes = editor.set(before).ask("textDocument/codeAction", json!({}));
        assert_eq!(editor.edited(&fixes[0]["edit"]), after);
    }
}

#[test]
fn samples_give_their_words_even_to_a_pack_that_has_never_loaded() {
    let mut editor = Editor::new(&SAMPLES);
    for (text, first) in [
        ("t : ‸", &["lift", "drop", "t"][..]),
        ("t : drop(‸", &["actor", "object", "time"]),
        ("t($w) : lift(object: ‸", &["$w", "cup", "\"tea pot\""]),
    ] {
        let offers = editor.set(text).ask("textDocument/completion", json!({}));
        assert_eq!(each(&offers["items"], "/label")[..3], *first);
    }
}

#[test]
fn each_rule_has_its_count_which_follows_the_rules_and_the_samples() {
    let mut editor = Editor::new(&SAMPLES);
    let counts = |editor: &mut Editor| each(&editor.ask("textDocument/codeLens", json!({})), "/command/title");
    let rules = "carry : lift(object: $o) drop(object: $o) ;\ngrab : lift() ;";
    assert_eq!(counts(editor.set(rules)), ["1 instance in 1 of 1 session", "2 instances in 1 of 1 session"]);
    editor.scratch.write("logs/night.csv", "event\nlift\n");
    assert_eq!(counts(editor.set(rules)), ["1 instance in 1 of 2 sessions", "3 instances in 2 of 2 sessions"]);
    assert!(counts(editor.set("grab : lift(")).concat().ends_with("when the pack last had no errors"));
    editor.scratch.write("logs/night.csv", "time,event\n1,lift\nsoon,lift\n");
    assert!(each(&editor.set(rules).diagnostics["pack.toml"], "/message")[0].contains("night.csv:3"));
}

#[test]
fn no_text_stops_the_server() {
    let mut editor = Editor::new(&SAMPLES);
    let whole = "/* é */ class 鍋(a: b) : \"x;\";\r\ntoken K($a) = 鍋(x -> $a, y: !(p | q));\nt($🙂) gap 3s : start(t as x) K($a)+ if f($a) end(x) ;";
    let cuts = whole
        .char_indices()
        .flat_map(|(at, _)| [format!("{}‸", &whole[..at]), format!("{}‸{}", &whole[..at], &whole[at..])]);
    let odd = [
        "t : ".to_owned() + &"(".repeat(50_000),
        "/* ".repeat(30_000),
        "x ;".repeat(1000),
        "\0‸\u{feff}".to_owned(),
        "\"\"‸ : \"\" ;".to_owned(),
    ];
    for text in cuts.chain(odd) {
        editor.set(&text);
        for method in ["completion", "hover", "definition", "documentSymbol", "formatting", "codeAction", "rename"] {
            let reply = editor.ask(&format!("textDocument/{method}"), json!({ "newName": "n" }));
            assert!(!reply.to_string().contains("has a bug"), "{method} of {text}");
        }
    }
    let change = json!({ "method": "textDocument/didChange", "params": { "textDocument": editor.document(), "contentChanges": [{ "text": "t : a(x: \"@\") oops ;" }] } });
    editor.send(b"not JSON");
    editor.send(change.to_string().replace('@', r"\ud83d\\ud83d\ud83d\ude42").as_bytes());
    editor.ask("textDocument/codeLens", json!({}));
    assert_eq!(each(&editor.diagnostics["a.bhv"], "/range/start/character"), ["22"]);
    assert_eq!(editor.ask("shutdown", json!({})), Value::Null);
    editor.send(br#"{"method": "exit"}"#);
    assert!(editor.server.wait().unwrap().success());
}
