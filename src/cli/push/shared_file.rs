//! A file with no name, which many threads read, each from its own place. However the program ends, it goes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone)]
pub struct SharedFile {
    file: Arc<Mutex<File>>,
    place: u64,
}

impl SharedFile {
    pub fn new(file: File) -> Self {
        let file = Arc::new(Mutex::new(file));
        Self { file, place: 0 }
    }

    pub fn bytes(&self) -> io::Result<u64> {
        Ok(self.lock().metadata()?.len())
    }

    fn lock(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.lock();
        file.seek(SeekFrom::Start(self.place))?;
        let length = file.read(buffer)?;
        drop(file);
        self.place = self.place.saturating_add(length as u64);
        Ok(length)
    }
}
