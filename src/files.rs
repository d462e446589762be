//! Reading and writing users' files: gzip, text decoding, and writes that are all or nothing.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::time::Duration;

use parking_lot::RwLock;

use crate::error::{Error, Place, Result};

/// The most that one file may hold after decompression, if it is read whole.
pub const MAX_FILE_BYTES: u64 = 4 << 30;

/// Shared by all who are in the middle of writing.
static WRITING: RwLock<()> = RwLock::new(());

/// Opens a file as a stream of bytes, decompressed if it is gzipped.
pub fn open(path: &Path) -> Result<Box<dyn BufRead + Send>> {
    let fail = |cause| Error::io(path, cause);
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(fail)?);
    if file.fill_buf().map_err(fail)?.starts_with(&[0x1f, 0x8b]) {
        let decoder = flate2::bufread::MultiGzDecoder::new(file);
        return Ok(Box::new(BufReader::with_capacity(1 << 16, decoder)));
    }
    Ok(Box::new(file))
}

/// Reads a whole file, decompressed if it is gzipped.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut stream = open(path)?.take(MAX_FILE_BYTES + 1);
    stream.read_to_end(&mut bytes).map_err(|cause| Error::io(path, cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 30;
        return Err(Error::io(path, format!("the file holds more than the limit of {limit} GiB")));
    }
    Ok(bytes)
}

/// Reads a whole file as text: UTF-8, or the encoding that its byte-order mark names.
pub fn read_text(path: &Path) -> Result<String> {
    decode(path, &read_bytes(path)?).map(Cow::into_owned)
}

/// Decodes the bytes of the file `path` as [`read_text`] does.
pub fn decode<'a>(path: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(Error::input(format!("the text is not valid {}", encoding.name()))
            .at(Place::at(path, &text, offset))
            .help("save the file as UTF-8"));
    }
    Ok(text)
}

/// The lines of `text`, which may end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// Replaces `path` with `contents` in one step, so that nobody ever sees half a file.
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let _writing = WRITING.read();
    replace(path, contents)
}

fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        // A link is written through, and a device or a pipe cannot be replaced.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|file| !file.is_file()) {
            return std::fs::write(path, contents);
        }
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        let mut draft = tempfile::Builder::new()
            .make_in(folder.unwrap_or(Path::new(".")), |name| File::create_new(name))?;
        if let Some(file) = existing {
            draft.as_file().set_permissions(file.permissions())?;
        }
        draft.write_all(contents)?;
        draft.as_file().sync_data()?;
        draft.persist(path)?;
        Ok(())
    };
    write().map_err(|cause| Error::io(path, cause))
}

/// Writes each named file into `folder`. Folders are made if need be.
pub fn write_all(
    folder: &Path,
    files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
) -> Result<()> {
    let make =
        |folder: &Path| std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause));
    let _writing = WRITING.read();
    make(folder)?;
    for (name, contents) in files {
        let path = folder.join(name);
        make(path.parent().unwrap_or(folder))?;
        replace(&path, contents.as_ref())?;
    }
    Ok(())
}

/// Waits up to `patience` for the writes under way, and lets no other begin. The process can then
/// end without leaving a draft, or half of a set of files.
pub fn stop_writing(patience: Duration) {
    std::mem::forget(WRITING.try_write_for(patience));
}
