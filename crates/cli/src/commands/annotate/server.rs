//! HTTP on loopback, for this run's own page and nothing else. No request names a file.

use std::io::{BufReader, Read};
use std::net::Ipv4Addr;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Key;
use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response};

use super::workspace::{Change, Workspace};
use crate::console::{Console, Result, Stop};
use crate::render::page::{self, Purpose};

/// The ports from which one is picked for a set of logs. Systems do not hand these out by themselves.
const PORTS: Range<u16> = 20_000..30_000;

/// How often it looks at what running games have written.
const PATIENCE: Duration = Duration::from_millis(250);

/// The largest request that is read.
const LARGEST: u64 = 64 << 20;

/// A status, and what to say.
struct Refusal(u16, String);

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Self {
        Self(422, if let Stop::Error(error) = stop { error.message } else { "that could not be done".to_owned() })
    }
}

pub(super) struct Server {
    http: tiny_http::Server,
    port: u16,
    /// Starts every path. Another site, or another user of this machine, cannot guess it.
    token: String,
}

impl Server {
    /// A browser keeps a page's storage by its port. So with no `port` it tries one that follows from the logs'
    /// `identity`, and the next run finds the edits that this one did not live to hear of.
    pub(super) fn bind(port: Option<u16>, identity: Key) -> Result<Self> {
        let listen = |port: u16| tiny_http::Server::http((Ipv4Addr::LOCALHOST, port));
        let usual = PORTS.start + (identity.0 % PORTS.len() as u64) as u16;
        let http = match port {
            Some(port) => listen(port),
            None => listen(usual).or_else(|_| listen(0)),
        };
        let port = port.unwrap_or(usual);
        let http = http.map_err(|error| {
            Diagnostic::error(format!("cannot listen on port {port}: {error}"))
                .hint("leave out `--port`, to take any that is free")
        })?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|error| Diagnostic::error(format!("cannot make a secret for the page: {error}")))?;
        Ok(Self {
            port: http.server_addr().to_ip().map_or(port, |address| address.port()),
            http,
            token: format!("{:032x}", u128::from_le_bytes(secret)),
        })
    }

    pub(super) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Each request has a thread, so that drafts are still taken while it learns.
    pub(super) fn serve(&self, workspace: Workspace, console: &Console) {
        let (workspace, mut warned) = (&Mutex::new(workspace), Vec::new());
        std::thread::scope(|scope| {
            while let Ok(request) = self.http.recv_timeout(PATIENCE) {
                if let Some(request) = request {
                    scope.spawn(move || self.respond(request, workspace, console));
                }
                for warning in lock(workspace).catch_up() {
                    if !warned.contains(&warning) {
                        console.note(&warning);
                        warned.push(warning);
                    }
                }
            }
        });
    }

    fn respond(&self, mut request: Request, workspace: &Mutex<Workspace>, console: &Console) {
        const JSON: &str = "application/json";
        let refusal = |Refusal(status, message)| (status, JSON, json!({ "error": message }).to_string());
        let (status, kind, body) = match self.admit(&request) {
            None => {
                refusal(Refusal(403, "this server answers only its own page; open the address that it printed".into()))
            }
            Some(path) if path.is_empty() => {
                let (before, after) = page::frame(Purpose::Annotating);
                (200, "text/html", before + &after)
            }
            Some(path) => match answer(&path, &mut request, workspace, console) {
                Ok(answer) => (200, JSON, answer.to_string()),
                Err(own) => refusal(own),
            },
        };
        let headers = [
            ("Content-Type", &*format!("{kind}; charset=utf-8")),
            ("Cache-Control", "no-store"),
            ("Referrer-Policy", "same-origin"),
            ("X-Content-Type-Options", "nosniff"),
            ("X-Frame-Options", "DENY"),
        ];
        let headers = headers.into_iter().filter_map(|(name, value)| Header::from_bytes(name, value).ok());
        // A page that has gone away needs no answer.
        _ = request.respond(headers.fold(Response::from_data(body).with_status_code(status), Response::with_header));
    }

    /// The path after the token, if the request is from the page. The `Host` is checked against DNS rebinding.
    fn admit(&self, request: &Request) -> Option<String> {
        let header = |name: &'static str| {
            request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
        };
        let host = header("Host")
            .filter(|host| ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port)))?;
        let is_own = header("Origin")
            .map_or(*request.method() == Method::Get, |origin| origin.strip_prefix("http://") == Some(host));
        let (token, path) = request.url().strip_prefix('/')?.split_once('/')?;
        let difference = token.bytes().zip(self.token.bytes()).fold(0, |difference, (a, b)| difference | (a ^ b));
        (is_own && token.len() == self.token.len() && difference == 0).then(|| path.to_owned())
    }
}

fn answer(
    path: &str,
    request: &mut Request,
    workspace: &Mutex<Workspace>,
    console: &Console,
) -> std::result::Result<Value, Refusal> {
    let session = |number: &str| match number.parse() {
        Ok(number) if number < lock(workspace).count() => Ok(number),
        _ => Err(Refusal(404, "there is no such session".to_owned())),
    };
    let method = request.method().clone();
    let mut change = || {
        serde_json::from_reader::<_, Change>(BufReader::new(request.as_reader().take(LARGEST)))
            .map_err(|error| Refusal(400, format!("the labels cannot be read: {error}")))
    };
    Ok(match (method, path.split_once('/').unwrap_or((path, ""))) {
        (Method::Get, ("warnings", "")) => json!(lock(workspace).catch_up()),
        (Method::Get, ("sessions", "")) => lock(workspace).list(console)?,
        (Method::Get, ("sessions", number)) => {
            let number = session(number)?;
            lock(workspace).session(number, console)?
        }
        (Method::Post, ("sessions", number)) => {
            let (number, change) = (session(number)?, change()?);
            lock(workspace).save(number, change, console)?
        }
        (Method::Post, ("drafts", number)) => {
            let (number, change) = (session(number)?, change()?);
            lock(workspace).draft(number, change)?
        }
        (Method::Post, ("relearn", "")) => {
            let material = lock(workspace).material(console)?;
            let learned = material.learn(console).map_err(Stop::from)?;
            let (next, doubt) = learned.next.unzip();
            let answer = json!({ "origin": learned.description, "next": next, "doubt": doubt });
            lock(workspace).learned = Some(learned);
            answer
        }
        _ => return Err(Refusal(404, "there is no such page".to_owned())),
    })
}

fn lock(workspace: &Mutex<Workspace>) -> MutexGuard<'_, Workspace> {
    workspace.lock().unwrap_or_else(PoisonError::into_inner)
}
