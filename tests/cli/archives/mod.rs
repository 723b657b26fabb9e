//! Folders, archives, object storage and shards.
