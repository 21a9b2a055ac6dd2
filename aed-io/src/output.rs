use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result, inert};

/// Whether a path stands for standard input or output.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Writes a file so that it is either whole or as it was before.
///
/// An existing file keeps its permissions, and a link is followed. Devices and pipes are written
/// to directly, and `-` is standard output.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    // Opening these by name would start at the top of a file that the shell is appending to.
    let written = if is_standard_stream(path) || path == Path::new("/dev/stdout") {
        write_stream(io::stdout().lock(), write)
    } else if path == Path::new("/dev/stderr") {
        write_stream(io::stderr().lock(), write)
    } else if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        File::options().write(true).open(path).and_then(|device| write_stream(device, write))
    } else {
        replace(path, write)
    };
    written.map_err(|cause| Error::io(path, cause))
}

fn write_stream(
    mut out: impl Write + IsTerminal,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if !out.is_terminal() {
        return write_buffered(out, write);
    }
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    String::from_utf8_lossy(&bytes).lines().try_for_each(|line| {
        writeln!(out, "{}", Vec::from_iter(line.split('\t').map(inert::terminal)).join("\t"))
    })
}

fn write_buffered(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out)?;
    out.flush()
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let path = follow_links(path)?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let mut draft = tempfile::Builder::new()
        .prefix(".aed-")
        .make_in(folder.unwrap_or(Path::new(".")), |name| File::create_new(name))?;
    if let Ok(existing) = fs::metadata(&path) {
        if existing.permissions().readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        draft.as_file().set_permissions(existing.permissions())?;
    }
    write_buffered(draft.as_file_mut(), write)?;
    draft.as_file().sync_data()?;
    draft.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path = path.parent().unwrap_or(Path::new("")).join(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Fails if writing `output` would replace one of `inputs`, under any name or link.
pub fn check_not_input(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    // Only regular files are compared: opening a named pipe would wait for its other end.
    let is_file = |path: &Path| !is_standard_stream(path) && path.is_file();
    let is_output = |input: &PathBuf| match is_standard_stream(input) {
        true => same_file::Handle::stdin()
            .is_ok_and(|stdin| same_file::Handle::from_path(output).is_ok_and(|out| out == stdin)),
        false => is_file(input) && same_file::is_same_file(output, input).unwrap_or(false),
    };
    if is_file(output) && inputs.iter().any(is_output) {
        return Err(Error::IsInput { path: output.to_owned() });
    }
    Ok(())
}
