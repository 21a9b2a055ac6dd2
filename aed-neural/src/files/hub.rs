//! The cache of models that the Hugging Face libraries share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use aed_core::{Monitor, Result};

use super::{CONFIG, SENTENCE_CONFIG, TOKENIZERS, WEIGHTS, read_json};
use crate::ModelError;

/// Where models named `owner/model` are kept and fetched from.
///
/// The default follows the same environment variables as the Hugging Face libraries.
#[derive(Clone)]
pub struct Hub {
    /// The cache: `HF_HUB_CACHE`, or `hub` in `HF_HOME`, or `~/.cache/huggingface/hub`.
    pub folder: PathBuf,
    /// The server: `HF_ENDPOINT`, or `https://huggingface.co`.
    pub endpoint: String,
    /// Whether downloading is forbidden: `HF_HUB_OFFLINE`.
    pub offline: bool,
    /// How long the server may stay silent: `HF_HUB_DOWNLOAD_TIMEOUT`, or 30 seconds.
    pub timeout: Duration,
    /// The key to private models: `HF_TOKEN`. It is sent only to `endpoint`.
    pub token: Option<String>,
    /// Where a login has left that key, read only for a download without `token`: `HF_TOKEN_PATH`.
    pub token_file: Option<PathBuf>,
}

impl std::fmt::Debug for Hub {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Hub");
        fields.field("folder", &self.folder).field("endpoint", &self.endpoint);
        fields.field("offline", &self.offline).finish_non_exhaustive()
    }
}

impl Default for Hub {
    fn default() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }
}

impl Hub {
    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let text = |name: &str| variable(name).filter(|value| !value.is_empty());
        let user = dirs::home_dir().unwrap_or_default();
        let path = |name: &str| {
            let path = PathBuf::from(text(name)?);
            Some(path.strip_prefix("~").map_or_else(|_| path.clone(), |rest| user.join(rest)))
        };
        let is_on = |name: &str| {
            text(name)
                .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
        };
        let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| user.join(".cache"));
        let home = path("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let folder = path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE"));
        let seconds =
            text("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        let signed_in = !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN");
        Self {
            folder: folder.unwrap_or_else(|| home.join("hub")),
            endpoint: text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            offline: is_on("HF_HUB_OFFLINE") || is_on("TRANSFORMERS_OFFLINE"),
            timeout: Duration::from_secs(seconds.unwrap_or(30).into()),
            token: text("HF_TOKEN").filter(|_| signed_in),
            token_file: signed_in
                .then(|| path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"))),
        }
    }

    /// The folder of a model: the one given, or its place in the cache, downloaded if need be.
    ///
    /// A name may end in `@` and a branch, tag or commit. A cached model costs no request.
    pub fn locate(&self, name_or_folder: &str, monitor: &dyn Monitor) -> Result<PathBuf> {
        if Path::new(name_or_folder).is_dir() {
            return Ok(name_or_folder.into());
        }
        let missing = |reason: &str| ModelError::NotFound {
            name: name_or_folder.into(),
            reason: reason.into(),
        };
        let repository = Repository::parse(name_or_folder, &self.folder)
            .ok_or_else(|| missing("it is neither a folder nor a name such as `owner/model`"))?;
        if let Some(snapshot) =
            repository.snapshot().filter(|snapshot| repository.is_complete(snapshot))
        {
            return Ok(snapshot);
        }
        if self.offline {
            return Err(missing(
                "the cache lacks some or all of it, and HF_HUB_OFFLINE forbids a download",
            )
            .into());
        }
        #[cfg(feature = "hub")]
        return super::download::download(self, &repository, monitor);
        #[cfg(not(feature = "hub"))]
        {
            let _ = (monitor, repository.name);
            Err(missing(
                "the cache lacks some or all of it, and this build lacks the `hub` feature",
            )
            .into())
        }
    }
}

/// Whether a file says how the model is meant to be used, as `1_Pooling/config.json` does.
pub(super) fn is_setting(path: &str) -> bool {
    let Some((folder, file)) = path.split_once('/') else {
        return ["tokenizer_config.json", "modules.json", SENTENCE_CONFIG].contains(&path);
    };
    let numbered = folder.starts_with(|first: char| first.is_ascii_digit());
    numbered && is_plain(folder) && [CONFIG, WEIGHTS].contains(&file)
}

/// Whether a name from the user or the server is safe as one part of a path and of an address.
fn is_plain(part: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    !part.is_empty() && !part.starts_with('.') && part.bytes().all(allowed)
}

/// One revision of a model on the hub.
pub(super) struct Repository<'a> {
    pub name: &'a str,
    pub revision: &'a str,
    /// Its folder in the cache.
    pub folder: PathBuf,
}

impl<'a> Repository<'a> {
    fn parse(name: &'a str, cache: &Path) -> Option<Self> {
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        let valid = name.split('/').count() <= 2 && name.split('/').chain([revision]).all(is_plain);
        let folder = cache.join(format!("models--{}", name.replace('/', "--")));
        valid.then_some(Self { name, revision, folder })
    }

    /// The file that holds the commit of a branch or tag.
    pub fn reference(&self) -> PathBuf {
        self.folder.join("refs").join(self.revision)
    }

    pub fn snapshot_of(&self, commit: &str) -> Option<PathBuf> {
        is_plain(commit).then(|| self.folder.join("snapshots").join(commit))
    }

    fn is_complete(&self, snapshot: &Path) -> bool {
        let has = |files: &[&str]| files.iter().all(|file| snapshot.join(file).is_file());
        // `transformers` fetches no pooling settings, but it leaves a list of the files that exist.
        let list = self.folder.join("trees").join(snapshot.file_name().unwrap_or_default());
        let list: serde_json::Value =
            read_json(&list.with_added_extension("json")).unwrap_or_default();
        let listed = list["files"].as_object().into_iter().flat_map(|files| files.keys());
        let settings = Vec::from_iter(listed.map(String::as_str).filter(|file| is_setting(file)));
        has(&[CONFIG, WEIGHTS]) && TOKENIZERS.into_iter().any(has) && has(&settings)
    }

    fn snapshot(&self) -> Option<PathBuf> {
        let commit = std::fs::read_to_string(self.reference());
        self.snapshot_of(commit.as_deref().map_or(self.revision, str::trim))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hub(variables: &[(&str, &str)]) -> Hub {
        Hub::from_variables(|name| {
            variables.iter().find(|set| set.0 == name).map(|set| set.1.into())
        })
    }

    #[test]
    fn the_most_specific_variable_wins() {
        let all = [("HF_HUB_CACHE", "/a"), ("HF_HOME", "/b"), ("XDG_CACHE_HOME", "/c")];
        assert_eq!(hub(&all).folder, Path::new("/a"));
        assert_eq!(hub(&all[1..]).folder, Path::new("/b/hub"));
        assert_eq!(hub(&all[2..]).folder, Path::new("/c/huggingface/hub"));
        assert!(
            hub(&[("HF_HUB_OFFLINE", "True")]).offline && !hub(&[("HF_HUB_OFFLINE", "0")]).offline
        );
        assert!(!format!("{:?}", hub(&[("HF_TOKEN", "secret")])).contains("secret"));
    }

    #[test]
    fn paths_are_not_taken_for_names() {
        for name in ["../model", "/model", "a/b/c", "a/b@../c", "a b", ""] {
            assert!(Repository::parse(name, Path::new("cache")).is_none(), "{name}");
        }
        let repository = Repository::parse("owner/model@v1.0", Path::new("cache")).unwrap();
        assert_eq!(repository.reference(), Path::new("cache/models--owner--model/refs/v1.0"));
    }
}
