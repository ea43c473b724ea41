//! Builds, verifies and scores benchmark corpora.
