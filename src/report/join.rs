//! Joins the reports of several runs or shards.
