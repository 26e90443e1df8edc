//! The tree of boxes that an MP4 file is made of.

use std::io;
use std::ops::Range;

use crate::read::bytes::{Bytes, big_endian};

/// A box, by QuickTime's name for it.
pub(super) struct Atom {
    pub offset: u64,
    pub kind: Vec<u8>,
    pub body: Range<u64>,
}

/// Up to `most` bytes of the box at the end of `path`, or none if there is no such box.
pub(super) fn contents(bytes: &Bytes, within: &Range<u64>, path: &[&[u8; 4]], most: usize) -> io::Result<Vec<u8>> {
    match descend(bytes, within.clone(), path)? {
        Some(body) => bytes.at(body.start, (body.end - body.start).min(most as u64) as usize),
        None => Ok(Vec::new()),
    }
}

pub(super) fn descend(bytes: &Bytes, mut within: Range<u64>, path: &[&[u8; 4]]) -> io::Result<Option<Range<u64>>> {
    for kind in path {
        let Some(atom) = children(bytes, within)?.into_iter().find(|atom| atom.kind == *kind) else { return Ok(None) };
        within = atom.body;
    }
    Ok(Some(within))
}

pub(super) fn children(bytes: &Bytes, within: Range<u64>) -> io::Result<Vec<Atom>> {
    let mut atoms = Vec::new();
    let mut offset = within.start;
    while offset + 8 <= within.end {
        let header = bytes.at(offset, 16)?;
        let (header_size, size) = match big_endian(&header, 0..4) {
            Some(0) => (8, Some(within.end - offset)),
            Some(1) => (16, big_endian(&header, 8..16)),
            size => (8, size),
        };
        let Some(size) = size.filter(|size| (header_size..=within.end - offset).contains(size)) else { break };
        atoms.push(Atom { offset, kind: header[4..8].to_vec(), body: offset + header_size..offset + size });
        offset += size;
    }
    Ok(atoms)
}
