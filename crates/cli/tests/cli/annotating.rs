//! The server of `behaviorc annotate`. Its page is tested in a browser, by `crates/cli/page/test`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::{Scratch, command};

struct Server {
    process: Child,
    host: String,
    token: String,
}

impl Server {
    fn start(scratch: &Scratch, logs: &str) -> Self {
        let mut command = command(&scratch.path(""), &format!("annotate {logs}"));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("the binary runs");
        let address = process.stdout.take().and_then(|out| BufReader::new(out).lines().next()?.ok());
        let parts: Vec<String> = address.expect("an address is printed").split('/').map(str::to_owned).collect();
        Self { process, host: parts[2].clone(), token: parts[3].clone() }
    }

    /// The status of the answer.
    fn ask(&self, request: &str, headers: &str) -> String {
        let mut answer = String::new();
        TcpStream::connect(&self.host)
            .and_then(|mut stream| {
                write!(stream, "{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n")?;
                stream.read_to_string(&mut answer)
            })
            .expect("the server answers");
        answer["HTTP/1.1 ".len()..][..3].to_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn only_its_own_page_is_answered() {
    let scratch = Scratch::new();
    scratch.write("a.log", "ann x\n").write("secret.log", "bob y\n");
    let server = Server::start(&scratch, "a.log");
    let (token, host) = (&server.token, format!("Host: {}", server.host));
    assert!(server.host.starts_with("127.0.0.1:"));
    assert_ne!(Server::start(&scratch, "a.log").token, *token);
    for (request, headers, status) in [
        (format!("GET /{token}/sessions/0"), host.clone(), "200"),
        (format!("GET /{token}/sessions/1"), host.clone(), "404"),
        (format!("GET /{token}/secret.log"), host.clone(), "404"),
        ("GET /".to_owned(), host.clone(), "403"),
        (format!("GET /{}/sessions/0", "0".repeat(32)), host.clone(), "403"),
        (format!("GET /{token}/sessions/0"), "Host: elsewhere.example".to_owned(), "403"),
        (format!("POST /{token}/sessions/0"), host.clone(), "403"),
        (format!("POST /{token}/sessions/0"), format!("{host}\r\nOrigin: http://elsewhere.example"), "403"),
        (format!("POST /{token}/sessions/0"), format!("{host}\r\nOrigin: http://{}", server.host), "400"),
    ] {
        assert_eq!(server.ask(&request, &headers), status, "{request} {headers}");
    }
    assert_eq!(scratch.read("a.log"), "ann x\n");
}
