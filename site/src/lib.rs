//! Writes the static report site.
