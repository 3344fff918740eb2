//! Reads chat histories, and streams them to a sink. Knows nothing of storage.
