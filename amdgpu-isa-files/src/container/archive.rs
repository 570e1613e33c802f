//! Static archives, for Unix and for Windows.

use anyhow::{Result, anyhow, ensure};
use object::ReadCache;
use object::read::archive::ArchiveFile;

use super::window::{Window, short_name};
use super::{Visitor, read_member};
use crate::limits::ARCHIVE_DEPTH;

/// Reads each member of an archive. `depth` is the number of archives that enclose this one.
pub fn read(archive: &mut Window, depth: usize, visit: &mut Visitor) -> Result<()> {
    ensure!(depth < ARCHIVE_DEPTH, "{}: archives nest over {ARCHIVE_DEPTH} deep", archive.place);
    let members =
        members(archive).map_err(|error| anyhow!("{}: truncated or corrupt archive: {error}", archive.place))?;
    for (name, (offset, size)) in members {
        read_member(&mut archive.named_part(offset, size, &name)?, depth + 1, visit)?;
    }
    Ok(())
}

fn members(archive: &mut Window) -> object::Result<Vec<(String, (u64, u64))>> {
    let cache = ReadCache::new(&mut *archive.input);
    let members = ArchiveFile::parse(cache.range(archive.start, archive.size))?.members();
    members.map(|member| member.map(|member| (short_name(member.name()), member.file_range()))).collect()
}
