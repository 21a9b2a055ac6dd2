//! The host's side: opens a library and reads its table.

mod call;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aed_core::{Detector, DetectorFactory, Error, Need, Result, Setting, Settings, Task};

use self::call::Call;
use crate::abi;

/// Why a plugin cannot be used.
#[derive(Debug)]
pub struct LoadError {
    /// The library, as it was named.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: String,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.problem)
    }
}

impl std::error::Error for LoadError {}

/// The detectors of the shared library at exactly this path; no folder is searched.
///
/// This runs the library's code, so name only libraries that you trust. It is never unloaded.
pub fn load(path: &Path) -> Result<Vec<Arc<dyn DetectorFactory>>, LoadError> {
    open(path).map_err(|problem| LoadError { path: path.to_owned(), problem })
}

fn open(path: &Path) -> Result<Vec<Arc<dyn DetectorFactory>>, String> {
    let path = path.canonicalize().map_err(|error| error.to_string())?;
    let missing =
        |symbol| move |_| format!("this is not a plugin of aed: it lacks the function {symbol}");
    // SAFETY: whoever names a plugin trusts its code. The version is compared before any other
    // signature or layout is relied on, and the library is leaked, so its pointers stay valid.
    unsafe {
        let library = libloading::Library::new(&path).map_err(|error| {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("cannot load it as a shared library: {cause}")
        })?;
        let library: &libloading::Library = Box::leak(Box::new(library));
        let version = library
            .get::<unsafe extern "C" fn() -> u32>("aed_plugin_abi_version")
            .map_err(missing("aed_plugin_abi_version"))?();
        if version != abi::VERSION {
            return Err(format!(
                "it was built for version {version} of the plugin boundary, and this aed has version {}",
                abi::VERSION
            ));
        }
        let table = library
            .get::<unsafe extern "C" fn() -> *const abi::Plugin>("aed_plugin")
            .map_err(missing("aed_plugin"))?();
        read_table(table).map_err(|error| error.to_string())
    }
}

/// # Safety
/// Here and below, a pointer must be null or as the header says, for the rest of the process.
unsafe fn sized<T>(pointer: *const T) -> Result<&'static T> {
    // SAFETY: the caller's promise; every such struct starts with its size, which is read first.
    unsafe {
        let is_whole = !pointer.is_null() && *pointer.cast::<usize>() >= size_of::<T>();
        is_whole
            .then(|| &*pointer)
            .ok_or_else(|| Error::Input("its table is null, or smaller than the header's".into()))
    }
}

unsafe fn read_table(table: *const abi::Plugin) -> Result<Vec<Arc<dyn DetectorFactory>>> {
    // SAFETY: the caller's promise.
    unsafe {
        let table = sized(table)?;
        match (table.failure.text()?, table.detectors.get()) {
            ("", []) => Err(Error::Input("it has no detectors".into())),
            ("", detectors) => detectors
                .iter()
                .map(|&entry| Ok(Arc::new(Loaded::new(sized(entry)?)?) as _))
                .collect(),
            (failure, _) => Err(Error::Input(failure.to_owned())),
        }
    }
}

struct Loaded {
    name: &'static str,
    summary: &'static str,
    reference: &'static str,
    tasks: Vec<Task>,
    settings: Vec<Setting>,
    is_flagger: bool,
    call: Call,
}

impl Loaded {
    unsafe fn new(entry: &abi::Detector) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let name = entry.name.text()?;
            let is_known = entry.kind <= abi::FLAGGER
                && entry.needs >> abi::NEEDS.len() == 0
                && !name.is_empty();
            let incomplete = || {
                Error::Input(format!(
                    "the detector `{name}` lacks a name or `run`, or has an unknown kind or need"
                ))
            };
            let run = entry.run.filter(|_| is_known).ok_or_else(incomplete)?;
            let mut needs = abi::from_bits(abi::NEEDS, entry.needs);
            for other in entry.scores_of.get() {
                needs.push(Need::Scores(other.text()?.to_owned()));
            }
            let setting = |s: &abi::Setting| {
                Ok(Setting {
                    name: s.name.text()?,
                    default: s.default_value.text()?,
                    help: s.help.text()?,
                })
            };
            Ok(Self {
                name,
                summary: entry.summary.text()?,
                reference: entry.reference.text()?,
                tasks: abi::from_bits(abi::TASKS, entry.tasks),
                settings: entry.settings.get().iter().map(setting).collect::<Result<_>>()?,
                is_flagger: entry.kind == abi::FLAGGER,
                call: Call { run, state: entry.state, needs, values: Vec::new() },
            })
        }
    }
}

impl DetectorFactory for Loaded {
    fn name(&self) -> &str {
        self.name
    }

    fn summary(&self) -> &str {
        self.summary
    }

    fn reference(&self) -> &str {
        self.reference
    }

    fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    fn settings(&self) -> &[Setting] {
        &self.settings
    }

    fn build(&self, settings: &Settings) -> Result<Detector> {
        let values =
            self.settings.iter().map(|setting| settings.text(setting.name).map(str::to_owned));
        let call = Call { values: values.collect::<Result<_>>()?, ..self.call.clone() };
        Ok(if self.is_flagger { Detector::flagger(call) } else { Detector::scorer(call) })
    }
}
