//! Fetches a model into the shared cache. A file appears there only once it is whole.

use std::fmt::Display;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aed_core::{Monitor, Result};
use serde::Deserialize;
use tempfile::NamedTempFile;
use ureq::tls::{RootCerts, TlsConfig};

use super::hub::{Hub, Repository, is_setting};
use super::{CONFIG, TOKENIZERS, WEIGHTS};
use crate::ModelError;
use crate::transformer::Config;

/// What the hub says of one revision.
#[derive(Deserialize)]
struct Listing {
    sha: String,
    siblings: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    rfilename: String,
    lfs: Option<LargeFile>,
}

#[derive(Deserialize)]
struct LargeFile {
    sha256: String,
}

struct Client<'a> {
    agent: ureq::Agent,
    endpoint: &'a str,
    token: Option<String>,
    name: &'a str,
}

/// Downloads what the cache lacks of a model, and returns its folder.
pub(super) fn download(
    hub: &Hub,
    repository: &Repository,
    monitor: &dyn Monitor,
) -> Result<PathBuf> {
    let Repository { name, revision, .. } = *repository;
    let client = Client::new(hub, name);
    let mut answer = client.get(&format!("api/models/{name}/revision/{revision}?blobs=true"))?;
    let listing = answer.read_to_vec().map_err(|error| client.failed(error))?;
    let listing: Listing = serde_json::from_slice(&listing)
        .map_err(|error| client.failed(format!("the list of its files is invalid: {error}")))?;
    let snapshot = repository.snapshot_of(&listing.sha);
    let snapshot = snapshot.ok_or_else(|| client.failed("the server named no valid commit"))?;

    let entry = |file: &str| listing.siblings.iter().find(|entry| entry.rfilename == file);
    let lacks = |what: &str| ModelError::unsupported(Path::new(name), format!("it has no {what}"));
    let fetch = |entry: &Entry| client.fetch(&listing.sha, entry, &snapshot, monitor);
    fetch(entry(CONFIG).ok_or_else(|| lacks(CONFIG))?)?;
    // An architecture that we cannot run is refused before its weights are fetched.
    Config::read(&snapshot.join(CONFIG))?;
    let weights = entry(WEIGHTS).ok_or_else(|| lacks(WEIGHTS))?;
    let tokenizer = TOKENIZERS.iter().find(|files| files.iter().all(|file| entry(file).is_some()));
    let tokenizer = tokenizer.ok_or_else(|| lacks("tokenizer.json, vocab.txt or vocab.json"))?;
    let settings = listing.siblings.iter().filter(|entry| is_setting(&entry.rfilename));
    // The files that mark a model as complete come last.
    let last = tokenizer.iter().filter_map(|file| entry(file)).chain([weights]);
    settings.chain(last).try_for_each(fetch)?;
    if revision != listing.sha {
        write_whole(&repository.reference(), |file| {
            Ok(file.write_all(listing.sha.as_bytes()).map_err(|error| client.failed(error))?)
        })?;
    }
    Ok(snapshot)
}

/// Creates `path` with what `fill` writes, or leaves nothing behind.
fn write_whole(path: &Path, fill: impl FnOnce(&mut NamedTempFile) -> Result<()>) -> Result<()> {
    let (folder, io) = (path.parent().unwrap_or(path), |error| ModelError::io(path, error));
    std::fs::create_dir_all(folder).map_err(io)?;
    // Unlike a temporary file's usual mode, this lets the cache be shared as its owner intends.
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut file =
        tempfile::Builder::new().suffix(".incomplete").make_in(folder, create).map_err(io)?;
    fill(&mut file)?;
    file.as_file().sync_all().map_err(io)?;
    file.persist(path).map_err(|error| io(error.error))?;
    Ok(())
}

impl<'a> Client<'a> {
    fn new(hub: &'a Hub, name: &'a str) -> Self {
        // The provider that rustls prefers adds post-quantum key exchange, and minutes of C to a build.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("aed/", env!("CARGO_PKG_VERSION")))
            .redirect_auth_headers(ureq::config::RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(hub.timeout))
            .timeout_per_read(Some(hub.timeout));
        let stored = || std::fs::read_to_string(hub.token_file.as_ref()?).ok();
        let token = hub.token.clone().or_else(stored);
        Self {
            agent: config.build().into(),
            endpoint: hub.endpoint.trim_end_matches('/'),
            token,
            name,
        }
    }

    fn failed(&self, problem: impl Display) -> ModelError {
        ModelError::Download { name: self.name.into(), problem: problem.to_string() }
    }

    fn get(&self, path: &str) -> Result<ureq::Body, ModelError> {
        let mut request = self.agent.get(format!("{}/{path}", self.endpoint));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        request.call().map(|response| response.into_body()).map_err(|error| match error {
            ureq::Error::StatusCode(status @ (401 | 403 | 404)) => ModelError::NotFound {
                name: self.name.into(),
                reason: format!(
                    "it is not a folder, and the hub answered {status}; \
                     check the name, and set HF_TOKEN for a private model"
                ),
            },
            error => self.failed(error),
        })
    }

    fn fetch(
        &self,
        commit: &str,
        entry: &Entry,
        snapshot: &Path,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let (name, path) = (&entry.rfilename, snapshot.join(&entry.rfilename));
        if path.is_file() {
            return Ok(());
        }
        let body = self.get(&format!("{}/resolve/{commit}/{name}", self.name))?;
        let is_long = name == WEIGHTS;
        if is_long {
            monitor
                .begin(&format!("downloading {}", self.name), body.content_length().unwrap_or(0));
        }
        let (mut reader, mut buffer, mut received) = (body.into_reader(), vec![0; 1 << 18], 0);
        let mut hash = ring::digest::Context::new(&ring::digest::SHA256);
        write_whole(&path, |file| {
            loop {
                let count = reader.read(&mut buffer).map_err(|error| {
                    self.failed(format!("{name} broke off after {received} bytes ({error})"))
                })?;
                if count == 0 {
                    break;
                }
                received += count;
                hash.update(&buffer[..count]);
                file.write_all(&buffer[..count]).map_err(|error| ModelError::io(&path, error))?;
                monitor.step(if is_long { count as u64 } else { 0 })?;
            }
            let found: String =
                hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
            if entry.lfs.as_ref().is_some_and(|expected| expected.sha256 != found) {
                return Err(self.failed(format!("{name} arrived with the wrong checksum")).into());
            }
            Ok(())
        })
    }
}
