//! Each built-in profile, on logs in its framework's own words.
