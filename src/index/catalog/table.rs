//! An array that is mapped from a file or held on the heap, and can be changed in memory either way.

use std::fs::File;
use std::io;
use std::ops::Deref;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use memmap2::{Mmap, MmapMut, MmapOptions};

pub(super) enum Table<T> {
    Heap(Vec<T>),
    Shared(Mmap),
    /// Only the pages that are written get copied. The map has room past this many items.
    Private(MmapMut, usize),
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self::Heap(Vec::new())
    }
}

impl<T: Pod> Table<T> {
    /// `items` of them from `offset` on. Give the `spare` bytes that follow them if the table is to be changed.
    pub fn map(file: &File, offset: u64, items: usize, spare: Option<usize>) -> io::Result<Self> {
        let mut options = MmapOptions::new();
        options.offset(offset).len(items * size_of::<T>() + spare.unwrap_or(0));
        // SAFETY: a catalog's file is written once, before its manifest names it, and is then only ever unlinked.
        unsafe {
            match spare {
                None => options.map(file).map(Self::Shared),
                Some(_) => options.map_copy(file).map(|map| Self::Private(map, items)),
            }
        }
    }

    pub fn writable(&mut self) -> &mut [T] {
        match self {
            Self::Heap(items) => items,
            Self::Private(map, items) => cast_slice_mut(&mut map[..*items * size_of::<T>()]),
            Self::Shared(_) => {
                *self = Self::Heap(self.to_vec());
                self.writable()
            }
        }
    }

    /// Adds `filler` until there are at least `length` items.
    pub fn grow(&mut self, length: usize, filler: T) {
        let before = self.len();
        match self {
            _ if length <= before => {}
            Self::Heap(items) => items.resize(length, filler),
            Self::Private(map, items) if length * size_of::<T>() <= map.len() => {
                *items = length;
                self.writable()[before..].fill(filler);
            }
            _ => {
                *self = Self::Heap(self.to_vec());
                self.grow(length, filler);
            }
        }
    }

    pub fn push(&mut self, item: T) {
        self.grow(self.len() + 1, item);
    }
}

impl<T: Pod> Deref for Table<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(items) => items,
            Self::Shared(map) => cast_slice(map),
            Self::Private(map, items) => cast_slice(&map[..items * size_of::<T>()]),
        }
    }
}
