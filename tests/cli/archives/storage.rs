//! Buckets, on a real S3 server.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::pack;
use super::support::{Files, Outcome, S3, Scratch, ci_runs, files, looping, passes};

fn scan(environment: &[(&str, &str)], url: &str) -> Outcome {
    Outcome::of(Scratch::with(&Files::new()).command(&[url]).envs(environment.iter().copied()))
}

#[test]
#[ignore = "needs scripts/services"]
fn a_prefix_an_archive_and_a_glob_equal_the_folder() {
    let (s3, mut runs) = (S3::new(), ci_runs(3));
    let folder = Scratch::with(&runs).run(&["ci"]);
    assert_eq!(folder.loops().len(), 4);
    runs.push(("ci.zip".into(), pack::zip(&runs)));
    runs.push(("ci-other/op.log".into(), looping("other")));
    let root = s3.upload("private", &runs);
    for key in ["ci", "ci/", "ci.zip", "ci/100?", "ci/**/*.log"] {
        let outcome = scan(&s3.environment(), &format!("s3://{root}/{key}"));
        assert_eq!(outcome.verdict(), folder.verdict(), "{key}");
    }
    let missing = format!("s3://{root}/nothing");
    scan(&s3.environment(), &missing).assert_refuses(&missing, "no such object");
}

#[test]
#[ignore = "needs scripts/services"]
fn every_page_of_a_listing_is_read() {
    let s3 = S3::new();
    let logs =
        (0..1100).map(|number| (format!("op {number}.log"), passes("w", number..number + 1)));
    let root = s3.upload("private", &logs.collect());
    assert_eq!(scan(&s3.environment(), &format!("s3://{root}")).records(), 1100);
}

#[test]
#[ignore = "needs scripts/services"]
fn only_a_public_bucket_is_read_without_credentials() {
    let (s3, log) = (S3::new(), files([("op.log", looping("w"))]));
    let (public, private) = (s3.upload("public", &log), s3.upload("private", &log));
    let endpoint = s3.endpoint.as_str();
    // Were a client to look for an identity, it would still stay on this server.
    let anonymous = [("AWS_ENDPOINT_URL", endpoint), ("AWS_METADATA_ENDPOINT", endpoint)];
    assert_eq!(scan(&anonymous, &format!("s3://{public}")).loops(), ["w"]);
    assert_eq!(scan(&[], &format!("{endpoint}/{public}/op.log")).loops(), ["w"]);
    // Google's XML API lists and serves objects as S3 does.
    let google = [("GOOGLE_BASE_URL", endpoint), ("GOOGLE_SKIP_SIGNATURE", "true")];
    assert_eq!(scan(&google, &format!("gs://{public}")).loops(), ["w"]);

    let url = format!("s3://{private}");
    scan(&anonymous, &url).assert_refuses(&url, "AWS_ACCESS_KEY_ID");
    let mut wrong = s3.environment();
    wrong[2].1 = "not-the-secret";
    let outcome = scan(&wrong, &url);
    outcome.assert_refuses(&url, "credentials");
    assert!(!outcome.stdout.contains("not-the-secret"));
}

#[test]
#[ignore = "needs scripts/services"]
fn credentials_come_from_the_aws_profile() {
    let s3 = S3::new();
    let root = s3.upload("private", &files([("op.log", looping("w"))]));
    let profile = format!(
        "[default]\r\nregion = x\r\n[ci]\r\naws_access_key_id = {}\r\naws_secret_access_key={}\r\n",
        s3.key, s3.secret
    );
    let scratch = Scratch::with(&files([(".aws/credentials", profile.into_bytes())]));
    let mut command = scratch.command(&[&format!("s3://{root}")]);
    command
        .env("AWS_PROFILE", "ci")
        .env("AWS_ENDPOINT_URL", &s3.endpoint)
        .env("AWS_METADATA_ENDPOINT", &s3.endpoint);
    assert_eq!(Outcome::of(&mut command).loops(), ["w"]);
}

#[test]
#[ignore = "needs scripts/services"]
fn a_large_object_is_read_whole_over_connections_that_keep_breaking() {
    let s3 = S3::new();
    let root = s3.upload("private", &files([("op.log", passes("w", 0..60_000))]));
    let (proxy, connections) = breaking_proxy(&s3.endpoint, 1_500_000);
    let mut environment = s3.environment();
    environment[0].1 = &proxy;
    let outcome = scan(&environment, &format!("s3://{root}/op.log"));
    assert_eq!((outcome.status, outcome.records()), (1, 60_000), "{}", outcome.stderr);
    assert_eq!(outcome.report["summary"]["unparsed_lines"], 0);
    assert!(connections.load(Ordering::Relaxed) > 6);
}

/// Drops each connection once the server has sent `limit` bytes on it.
fn breaking_proxy(endpoint: &str, limit: u64) -> (String, Arc<AtomicUsize>) {
    let upstream = endpoint.trim_start_matches("http://").to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let connections = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&connections);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            counter.fetch_add(1, Ordering::Relaxed);
            let server = TcpStream::connect(&upstream).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to));
            thread::spawn(move || {
                io::copy(&mut (&server).take(limit), &mut &client)?;
                client.shutdown(Shutdown::Both)
            });
        }
    });
    (address, connections)
}
