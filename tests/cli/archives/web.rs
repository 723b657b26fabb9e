//! Web addresses, on a server that misbehaves to order.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use super::support::{Files, Outcome, Scratch, looping};

/// Scans a signed URL whose server sends these responses in turn, and then only errors.
fn scan(responses: Vec<Vec<u8>>) -> (String, Outcome) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/op.log", listener.local_addr().unwrap());
    let responses = responses.into_iter().chain(std::iter::repeat(response("503 Busy", "", b"")));
    thread::spawn(move || {
        for (response, mut client) in responses.zip(listener.incoming().flatten()) {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            assert_eq!(request[0], "GET /op.log?sig=hush HTTP/1.1");
            client.write_all(&response).unwrap();
        }
    });
    let outcome = Scratch::with(&Files::new()).run(&[&format!("{url}?sig=hush")]);
    assert!(!outcome.stdout.contains("hush") && !outcome.stderr.contains("hush"));
    (url, outcome)
}

fn response(status: &str, headers: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nconnection: close\r\n{headers}\r\n").as_bytes(), body].concat()
}

/// The first `sent` bytes of a log, in a response that promises them all.
fn broken(sent: usize, version: &str) -> Vec<u8> {
    let log = looping("w");
    response(
        "200 OK",
        &format!("etag: {version}\r\ncontent-length: {}\r\n", log.len()),
        &log[..sent],
    )
}

#[test]
fn a_response_needs_no_length() {
    let (_, outcome) = scan(vec![response("200 OK", "", &looping("w"))]);
    assert_eq!((outcome.status, outcome.records()), (1, 12));
}

#[test]
fn a_broken_download_goes_on_whether_or_not_the_server_has_ranges() {
    let log = looping("w");
    let rest = response("206 Partial Content", "etag: a\r\n", &log[700..]);
    for second in [rest, broken(log.len(), "a")] {
        let (_, outcome) = scan(vec![broken(700, "a"), second]);
        assert_eq!((outcome.status, outcome.records()), (1, 12), "{}", outcome.stderr);
    }
}

#[test]
fn a_download_that_cannot_be_finished_is_an_error() {
    for (responses, cause) in [
        (vec![response("404 Not Found", "", b"")], "404"),
        (vec![broken(700, "a")], "503"),
        (vec![broken(700, "a"), broken(900, "b")], "changed while it was read"),
    ] {
        let (url, outcome) = scan(responses);
        outcome.assert_refuses(&url, cause);
    }
}
