//! HTTP on loopback, for this run's own page and nothing else. No request names a file.

use std::io::Read;
use std::net::Ipv4Addr;

use behaviorc_diagnostic::Diagnostic;
use serde_json::json;
use tiny_http::{Header, Method, Request, Response};

use super::workspace::Workspace;
use crate::console::{Console, Result};
use crate::render::page::{self, Purpose};

/// The largest request that is read.
const LARGEST: u64 = 64 << 20;

/// A status, and what to say.
pub(super) type Refusal = (u16, String);

pub(super) struct Server {
    http: tiny_http::Server,
    port: u16,
    /// Starts every path. Another site, or another user of this machine, cannot guess it.
    token: String,
}

impl Server {
    pub(super) fn bind(port: u16) -> Result<Self> {
        let http = tiny_http::Server::http((Ipv4Addr::LOCALHOST, port));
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

    pub(super) fn serve(&self, workspace: &mut Workspace, console: &Console) {
        for mut request in self.http.incoming_requests() {
            let (status, kind, body) = match self.answer(&mut request, workspace, console) {
                Ok((kind, body)) => (200, kind, body),
                Err((status, message)) => (status, "application/json", json!({ "error": message }).to_string()),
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
            _ = request
                .respond(headers.fold(Response::from_data(body).with_status_code(status), Response::with_header));
        }
    }

    fn answer(
        &self,
        request: &mut Request,
        workspace: &mut Workspace,
        console: &Console,
    ) -> std::result::Result<(&'static str, String), Refusal> {
        let path = self
            .admit(request)
            .ok_or((403, "this server answers only its own page; open the address that it printed".to_owned()))?;
        let session = |number: &str| {
            number
                .parse()
                .ok()
                .filter(|&number| number < workspace.count())
                .ok_or((404, "there is no such session".to_owned()))
        };
        let answer = match (request.method(), path.split_once('/').unwrap_or((&path, ""))) {
            (Method::Get, ("", "")) => {
                let (before, after) = page::frame(Purpose::Annotating);
                return Ok(("text/html", before + &after));
            }
            (Method::Get, ("sessions", "")) => workspace.list(),
            (Method::Get, ("sessions", number)) => workspace.session(session(number)?, console),
            (Method::Post, ("sessions", number)) => {
                let number = session(number)?;
                let labels = serde_json::from_reader(std::io::BufReader::new(request.as_reader().take(LARGEST)))
                    .map_err(|error| (400, format!("the labels cannot be read: {error}")))?;
                workspace.save(number, &labels)?
            }
            (Method::Post, ("relearn", "")) => workspace.relearn(console)?,
            _ => return Err((404, "there is no such page".to_owned())),
        };
        Ok(("application/json", answer.to_string()))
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
