//! Downloads from a stand-in for the hub on the loopback interface.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use aed_core::Error;
use serde_json::json;

use super::*;
use crate::Hub;

const NAME: &str = "someone/tiny";
const FILES: [&str; 3] = ["config.json", "vocab.txt", WEIGHTS];

/// What happens to the weights on their way.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    Status(u16),
    CutShort,
    Altered,
    Stalled,
}

struct Server {
    tiny: Tiny,
    fault: Mutex<Fault>,
    requests: Mutex<Vec<String>>,
    cache: TempDir,
    endpoint: String,
}

impl Server {
    fn start(tiny: Tiny) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let (fault, cache) = (Mutex::new(Fault::None), TempDir::new().unwrap());
        let server = Arc::new(Self { tiny, fault, requests: Mutex::default(), cache, endpoint });
        let weak = Arc::downgrade(&server);
        std::thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|stream| _ = weak.upgrade().map(|server| server.answer(&stream)));
        });
        server
    }

    fn answer(&self, mut stream: &TcpStream) -> std::io::Result<()> {
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        let request = Vec::from_iter(lines.by_ref().take_while(|line| !line.is_empty())).join("\n");
        let path = request.split(' ').nth(1).unwrap_or_default().to_owned();
        self.requests.lock().unwrap().push(request);
        let file = path.strip_prefix("/someone/tiny/resolve/c0ffee/");
        let fault = if file == Some(WEIGHTS) { *self.fault.lock().unwrap() } else { Fault::None };
        let (status, mut body) = match (file, fault) {
            (_, Fault::Status(status)) => (status, Vec::new()),
            (Some(file), _) => (200, self.tiny.read(file)),
            _ if path.starts_with("/api/models/someone/tiny/revision/main") => {
                (200, self.listing())
            }
            _ => (404, Vec::new()),
        };
        write!(
            stream,
            "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
            body.len()
        )?;
        match fault {
            Fault::CutShort | Fault::Stalled => body.truncate(1000),
            Fault::Altered => body[9000] ^= 1,
            Fault::None | Fault::Status(_) => {}
        }
        stream.write_all(&body)?;
        // A stalled answer waits for the client to give up.
        lines.take(usize::from(fault == Fault::Stalled)).for_each(drop);
        Ok(())
    }

    fn listing(&self) -> Vec<u8> {
        let entry = |file: &str| {
            let hash = ring::digest::digest(&ring::digest::SHA256, &self.tiny.read(file));
            json!({"rfilename": file, "lfs": {"sha256": format!("{hash:?}").replace("SHA256:", "")}})
        };
        let mut files = FILES.map(entry).to_vec();
        files.extend(
            ["1_/../../../config.json", "pytorch_model.bin"].map(|file| json!({"rfilename": file})),
        );
        json!({"sha": "c0ffee", "siblings": files}).to_string().into()
    }

    fn options(&self) -> EncoderOptions {
        let hub = Hub {
            folder: self.cache.path().into(),
            endpoint: self.endpoint.clone(),
            offline: false,
            timeout: Duration::from_secs(30),
            token: Some("key".into()),
            token_file: None,
        };
        EncoderOptions { hub, ..exact() }
    }

    fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    fn cached_files(&self) -> usize {
        std::fs::read_dir(self.cache.path().join("models--someone--tiny/snapshots/c0ffee"))
            .unwrap()
            .count()
    }
}

fn refusal(name: &str, options: &EncoderOptions) -> String {
    Encoder::open(name, options).err().unwrap().to_string()
}

#[test]
fn a_model_is_downloaded_once() {
    let (server, counter) = (Server::start(Tiny::new("bert")), Counter::default());
    let encoder = Encoder::open_watched(NAME, &server.options(), &counter).unwrap();
    assert_digest(&encoder.hidden_states(TEXTS[0]).unwrap(), &REFERENCE["bert"]["states"][0], 2e-5);
    assert_eq!(counter.done(), server.tiny.read(WEIGHTS).len() as u64);
    let requests = server.take_requests();
    assert!(requests.len() == 4 && requests.iter().all(|request| request.contains("Bearer key")));
    for name in [NAME, "someone/tiny@c0ffee"] {
        Encoder::open(name, &server.options()).unwrap();
    }
    assert!(server.take_requests().is_empty());
}

#[test]
fn a_failed_download_says_why_and_leaves_no_partial_file() {
    let server = Server::start(Tiny::new("bert"));
    for (fault, expected) in [
        (Fault::Status(503), "503"),
        (Fault::CutShort, "model.safetensors broke off after 1000 bytes"),
        (Fault::Altered, "model.safetensors arrived with the wrong checksum"),
        (Fault::Stalled, "timeout"),
    ] {
        let mut options = server.options();
        if fault == Fault::Stalled {
            options.hub.timeout = Duration::from_millis(300);
        }
        *server.fault.lock().unwrap() = fault;
        let error = refusal(NAME, &options);
        assert!(
            error.starts_with("cannot download `someone/tiny`") && error.contains(expected),
            "{error}"
        );
        assert_eq!(server.cached_files(), 2);
    }
    *server.fault.lock().unwrap() = Fault::None;
    let cancelled = Encoder::open_watched(NAME, &server.options(), &Counter::stopping_at(1));
    assert!(matches!(cancelled, Err(Error::Cancelled)) && server.cached_files() == 2);
    Encoder::open(NAME, &server.options()).unwrap();
}

#[test]
fn nothing_large_is_fetched_in_vain() {
    let server = Server::start(Tiny::new("bert"));
    let mut offline = server.options();
    offline.hub.offline = true;
    assert!(refusal(NAME, &offline).contains("HF_HUB_OFFLINE"));
    assert!(refusal("./no/such/folder", &server.options()).contains("neither a folder nor a name"));
    assert!(server.take_requests().is_empty());
    assert!(refusal("someone/else", &server.options()).contains("the hub answered 404"));
    server.tiny.configure("model_type", "t5");
    assert!(refusal(NAME, &server.options()).contains("architecture is \"t5\""));
    assert_eq!(server.cached_files(), 1);
}

#[test]
fn a_cached_model_that_lacks_its_pooling_is_not_used_without_it() {
    let server = Server::start(Tiny::new("bert"));
    let (mut options, lists) =
        (server.options(), server.cache.path().join("models--someone--tiny/trees"));
    Encoder::open(NAME, &options).unwrap();
    options.hub.offline = true;
    std::fs::create_dir(&lists).unwrap();
    for (file, opens) in [("README.md", true), ("modules.json", false)] {
        std::fs::write(lists.join("c0ffee.json"), json!({"files": {file: {}}}).to_string())
            .unwrap();
        assert_eq!(Encoder::open(NAME, &options).is_ok(), opens);
    }
}
