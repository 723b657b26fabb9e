//! Writes each compressed and archived form.

use std::io::{Cursor, Read, Seek, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::support::Files;

fn all_of(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    all_of(flate2::read::GzEncoder::new(bytes, flate2::Compression::default()))
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 3).unwrap()
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    all_of(liblzma::read::XzEncoder::new(bytes, 1))
}

pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    all_of(bzip2::read::BzEncoder::new(bytes, bzip2::Compression::fast()))
}

type Compressor = fn(&[u8]) -> Vec<u8>;

pub const COMPRESSORS: [Compressor; 4] = [gzip, zstd, xz, bzip2];

pub fn tar(files: &Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, path, content.as_slice()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn zip(files: &Files) -> Vec<u8> {
    fill(ZipWriter::new(Cursor::new(Vec::new())), files, SimpleFileOptions::default()).into_inner()
}

/// With each entry's size after its data, as a writer that cannot seek puts it.
pub fn streamed_zip(files: &Files, method: CompressionMethod, is_zip64: bool) -> Vec<u8> {
    let options = SimpleFileOptions::default().compression_method(method).large_file(is_zip64);
    fill(ZipWriter::new_stream(Vec::new()), files, options).into_inner()
}

fn fill<W: Write + Seek>(
    mut archive: ZipWriter<W>,
    files: &Files,
    options: SimpleFileOptions,
) -> W {
    for (path, content) in files {
        archive.start_file(path, options).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap()
}

/// The files in every form of archive, each with a name for it.
pub fn archives(files: &Files) -> Files {
    let tarred = tar(files);
    super::support::files([
        ("a.tar.gz", gzip(&tarred)),
        ("a.tar.zst", zstd(&tarred)),
        ("a.tar.xz", xz(&tarred)),
        ("a.tar.bz2", bzip2(&tarred)),
        ("a.tar", tarred),
        ("a.zip", zip(files)),
        ("deflated.zip", streamed_zip(files, CompressionMethod::Deflated, false)),
        ("large.zip", streamed_zip(files, CompressionMethod::Deflated, true)),
        ("stored.zip", streamed_zip(files, CompressionMethod::Stored, false)),
    ])
}
