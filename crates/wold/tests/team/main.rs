//! Teamwork, with real git and Git LFS. The tests that are ignored need Gitea, which `./dev test` starts.

mod branches;
mod checking;
mod comparing;
mod editors;
mod faulty_servers;
mod imports;
mod large_files;
mod locking;
mod merging;
#[cfg(unix)]
mod model;
mod moves;
mod own_content;
mod resolving;
mod studio;
#[path = "../cli/support.rs"]
#[expect(dead_code, reason = "it is shared with the other tests")]
mod support;
mod syncing;
