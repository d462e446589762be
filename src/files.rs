//! Reading and writing users' files: gzip, text decoding, and writes that are all or nothing.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Take, Write};
use std::path::Path;
use std::time::Duration;

use flate2::bufread::MultiGzDecoder;
use parking_lot::RwLock;

use crate::error::{Error, Place, Result};

/// The most that one file may hold after decompression, if it is read whole.
pub const MAX_FILE_BYTES: u64 = 4 << 30;

/// How many times its size a gzipped file may grow, once it passes [`ANY_RATIO_BYTES`]. Tables and
/// RDF grow 5 to 50 times, and gzip can do no more than 1,032.
const MAX_RATIO: u64 = 500;
const ANY_RATIO_BYTES: u64 = 64 << 20;

/// What files that are no text begin with, and what they are.
const SIGNATURES: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "a workbook or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"PAR1", "Parquet"),
    (b"SQLite format", "a SQLite database"),
    (b"BZh", "compressed with bzip2"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
];

/// Shared by all who are in the middle of writing.
static WRITING: RwLock<()> = RwLock::new(());

/// Opens a file as a stream of bytes, decompressed if it is gzipped.
pub fn open(path: &Path) -> Result<Box<dyn BufRead + Send>> {
    let fail = |cause| Error::io(path, cause);
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(fail)?);
    if file.fill_buf().map_err(fail)?.starts_with(&[0x1f, 0x8b]) {
        let decoder = MultiGzDecoder::new(file.take(u64::MAX));
        return Ok(Box::new(BufReader::with_capacity(1 << 16, Unzipped { decoder, given: 0 })));
    }
    Ok(Box::new(file))
}

/// Decompresses, until the file proves to be a bomb.
struct Unzipped {
    /// The limit only counts down the bytes that are read.
    decoder: MultiGzDecoder<Take<BufReader<File>>>,
    given: u64,
}

impl Read for Unzipped {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let taken = u64::MAX - self.decoder.get_ref().limit();
        if self.given > ANY_RATIO_BYTES.max(taken.saturating_mul(MAX_RATIO)) {
            return Err(std::io::Error::other(format!(
                "the file grows beyond the limit of {MAX_RATIO} times its size; if that is right, gunzip it"
            )));
        }
        let length = buffer.len().min(1 << 20);
        self.decoder.read(&mut buffer[..length]).inspect(|&read| self.given += read as u64)
    }
}

/// Reads a whole file, decompressed if it is gzipped.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let fits = |size: u64| match size > MAX_FILE_BYTES {
        true => Err(Error::io(
            path,
            format!("the file holds more than the limit of {} GiB", MAX_FILE_BYTES >> 30),
        )),
        false => Ok(size as usize),
    };
    let mut bytes = Vec::with_capacity(fits(path.metadata().map_or(0, |file| file.len()))?);
    let mut stream = open(path)?.take(MAX_FILE_BYTES + 1);
    stream.read_to_end(&mut bytes).map_err(|cause| Error::io(path, cause))?;
    fits(bytes.len() as u64).map(|_| bytes)
}

/// Reads a whole file as text: UTF-8, or the encoding that its byte-order mark names. If its lines
/// end in CR alone, they come to end in LF.
pub fn read_text(path: &Path) -> Result<String> {
    into_text(path, read_bytes(path)?)
}

/// The bytes of the file `path`, as [`read_text`] gives them.
pub fn into_text(path: &Path, bytes: Vec<u8>) -> Result<String> {
    let text = match decode(path, &bytes)? {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).map_err(|cause| Error::io(path, cause))?
        }
        text => text.into_owned(),
    };
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// Decodes bytes of the file `path`, and refuses what is no text.
pub fn decode<'a>(path: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    // Unmarked UTF-16 is valid UTF-8, with a NUL in each letter. A stray one further on is data.
    let nul = memchr::memchr(0, &text.as_bytes()[..text.len().min(16)]);
    let Some(offset) = malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten().or(nul)
    else {
        return Ok(text);
    };
    Err(match SIGNATURES.iter().find(|(start, _)| bytes.starts_with(start)) {
        Some((_, kind)) => Error::io(path, format!("this is {kind}, not text"))
            .help("unpack it, or save it as text; a table as CSV in UTF-8"),
        None => Error::input(format!("the text is not valid {}", encoding.name()))
            .at(Place::at(path, &text, offset))
            .help("save the file as UTF-8"),
    })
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

/// Whether the name ends in `.wanted`, in any letter case.
pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
