//! Which of the remote's branches to pull from and push to, and where they stand.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use wold_core::{Error, Result};

use crate::Repository;

/// The prefix of a branch's full name.
const HEADS: &str = "refs/heads/";
/// Names the team's branch, where that is not the remote's default branch.
const SHARED_BRANCH_SETTING: &str = "wold.sharedBranch";
/// How many commits a shallow clone fetches first, when it lacks those that a merge needs.
const FIRST_DEEPENING: u32 = 32;
/// How many times more commits each further fetch asks for.
const DEEPENING_FACTOR: u32 = 8;
/// The most commits that one such fetch asks for.
const MAX_DEEPENING: u32 = 1 << 20;

/// A branch on a remote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RemoteBranch {
    /// The remote's name, or else its address.
    pub(crate) remote: String,
    /// The branch's full name on the remote: `refs/heads/…`.
    pub(crate) name: String,
}

impl RemoteBranch {
    fn short_name(&self) -> &str {
        self.name.strip_prefix(HEADS).unwrap_or(&self.name)
    }

    /// The ref in which a clone keeps its copy of the branch.
    fn tracking_ref(&self) -> String {
        format!("refs/remotes/{}/{}", self.remote, self.short_name())
    }
}

impl Display for RemoteBranch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // An address in place of a remote's name may hold a password.
        let remote = self.remote.rsplit('@').next().unwrap_or_default();
        write!(f, "{remote}/{}", self.short_name())
    }
}

/// A remote's branch and its latest commit.
#[derive(Clone, Debug)]
pub(crate) struct Tip {
    pub(crate) branch: RemoteBranch,
    /// `None` if the remote has no such branch.
    pub(crate) commit: Option<String>,
}

/// The remote branches that matter to the present one. Often they are all the same.
#[derive(Clone, Debug)]
pub(crate) struct Tips {
    /// What `git pull` merges.
    pub(crate) upstream: Tip,
    /// Where `git push` goes, or else the branch of the same name.
    pub(crate) destination: Tip,
    /// The team's branch, in which all work meets. A lock lasts until its work is there.
    pub(crate) shared: Tip,
}

/// What a remote says that it has.
struct RemoteListing {
    default_branch: Option<String>,
    /// The latest commit of each branch, by its full name.
    commits: BTreeMap<String, String>,
}

impl RemoteListing {
    fn tip(&self, branch: RemoteBranch) -> Tip {
        Tip { commit: self.commits.get(&branch.name).cloned(), branch }
    }
}

impl Repository {
    /// The name of the branch that is checked out, if one is.
    pub(crate) fn branch(&self) -> Option<String> {
        let name = self.git.text(&["symbolic-ref", "--quiet", "HEAD"]).ok()?;
        name.strip_prefix(HEADS).map(String::from)
    }

    /// The remote branch that a local one is set to follow, if any.
    fn configured_upstream(&self, branch: &str) -> Option<RemoteBranch> {
        // A dot stands for this clone: the branch follows another local one.
        let remote =
            self.git.setting(&format!("branch.{branch}.remote")).filter(|name| name != ".")?;
        Some(RemoteBranch { remote, name: self.git.setting(&format!("branch.{branch}.merge"))? })
    }

    /// What the present branch pulls from: its upstream, or else its namesake on the usual remote.
    fn upstream(&self, branch: Option<&str>) -> Result<RemoteBranch> {
        if let Some(upstream) = branch.and_then(|branch| self.configured_upstream(branch)) {
            return Ok(upstream);
        }
        let remotes = self.git.text(&["remote"])?;
        let usual = remotes.lines().find(|name| *name == "origin").or(remotes.lines().next());
        let remote = usual.ok_or_else(|| {
            Error::new(
                self.folder(),
                "the repository has no remote",
                "add one with `git remote add origin ADDRESS`",
            )
        })?;
        Ok(RemoteBranch {
            remote: remote.into(),
            name: format!("{HEADS}{}", branch.unwrap_or("HEAD")),
        })
    }

    /// The remote that has the team's branch and its locks.
    pub(crate) fn team_remote(&self) -> Result<String> {
        Ok(self.upstream(self.branch().as_deref())?.remote)
    }

    /// Where `git push` would send a branch. Where git would refuse to guess, it is the same name.
    fn destination(&self, branch: &str, upstream: &RemoteBranch) -> Result<RemoteBranch> {
        let own_name = format!("{HEADS}{branch}");
        // Git applies `pushRemote`, `remote.pushDefault` and the remote's push refspecs.
        let format = "--format=%(push:remotename)%00%(push:remoteref)";
        let configured = self.git.text(&["for-each-ref", format, &own_name])?;
        let (remote, mapped_name) = configured.split_once('\0').unwrap_or_default();
        let remote = if matches!(remote, "" | ".") { &upstream.remote } else { remote };

        // It leaves out a refspec whose source is `HEAD`, and `push.default`.
        let refspecs = self.git.text(&["config", "--get-all", &format!("remote.{remote}.push")]);
        let refspecs = refspecs.unwrap_or_default();
        let from_head =
            refspecs.lines().find_map(|spec| spec.trim_start_matches('+').strip_prefix("HEAD:"));
        let mode = self.git.setting("push.default");
        let follows_upstream = matches!(mode.as_deref(), Some("upstream" | "tracking"))
            && refspecs.is_empty()
            && remote == upstream.remote;
        let mapped_name = if mapped_name.is_empty() { from_head } else { Some(mapped_name) };
        let name = match mapped_name {
            Some(name) if name.starts_with("refs/") => name.to_owned(),
            Some(name) => format!("{HEADS}{name}"),
            None if follows_upstream => upstream.name.clone(),
            None => own_name,
        };
        Ok(RemoteBranch { remote: remote.into(), name })
    }

    /// Asks a remote for its branches.
    fn list_remote(&self, remote: &str) -> Result<RemoteListing> {
        let lines =
            self.git.text(&["ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*"])?;
        let mut listing = RemoteListing { default_branch: None, commits: BTreeMap::new() };
        for (value, name) in lines.lines().filter_map(|line| line.split_once('\t')) {
            match value.strip_prefix("ref: ") {
                Some(target) if name == "HEAD" => listing.default_branch = Some(target.into()),
                Some(_) => {}
                None => {
                    listing.commits.insert(name.into(), value.into());
                }
            }
        }
        Ok(listing)
    }

    /// Asks the remotes where their branches stand. This clone may lack those commits.
    fn list_tips(&self) -> Result<Tips> {
        let branch = self.branch();
        let upstream = self.upstream(branch.as_deref())?;
        let destination = match &branch {
            Some(branch) => self.destination(branch, &upstream)?,
            None => upstream.clone(),
        };
        let listing = self.list_remote(&upstream.remote)?;
        let chosen = self.git.setting(SHARED_BRANCH_SETTING).map(|name| format!("{HEADS}{name}"));
        let shared = RemoteBranch {
            remote: upstream.remote.clone(),
            name: chosen.or(listing.default_branch.clone()).unwrap_or(upstream.name.clone()),
        };

        let destination = if destination.remote == upstream.remote {
            listing.tip(destination)
        } else {
            self.list_remote(&destination.remote)?.tip(destination)
        };
        Ok(Tips { upstream: listing.tip(upstream), destination, shared: listing.tip(shared) })
    }

    /// Fetches the branches that matter to the present one.
    ///
    /// Each is fetched by name, since a shallow or single-branch clone is set to fetch only one.
    pub(crate) fn fetch(&self) -> Result<Tips> {
        let tips = self.list_tips()?;
        let mut fetched = Vec::new();
        for tip in [&tips.upstream, &tips.destination, &tips.shared] {
            if tip.commit.is_none() || fetched.contains(&&tip.branch) {
                continue;
            }
            fetched.push(&tip.branch);
            if self.git.commit_id(&tip.branch.tracking_ref()) != tip.commit {
                self.fetch_branch(&tip.branch, &[])?;
            }
        }
        Ok(tips)
    }

    /// Whether a remote has a name, and so can have tracking refs, or is only an address.
    fn is_named(&self, remote: &str) -> bool {
        self.git.setting(&format!("remote.{remote}.url")).is_some()
    }

    /// Fetches one branch, with more `options` of `git fetch`.
    fn fetch_branch(&self, branch: &RemoteBranch, options: &[&str]) -> Result<()> {
        let refspec = if self.is_named(&branch.remote) {
            format!("+{}:{}", branch.name, branch.tracking_ref())
        } else {
            branch.name.clone()
        };
        let fetch = ["fetch", "--quiet", "--no-recurse-submodules"];
        self.git.command(&fetch).args(options).args(["--", &branch.remote, &refspec]).run()
    }

    /// Whether `HEAD` and a tip share history. A shallow clone first fetches as much as that takes.
    pub(crate) fn fetch_merge_base(&self, tip: &Tip) -> Result<bool> {
        let Some(theirs) = &tip.commit else { return Ok(false) };
        let mut depth = FIRST_DEEPENING;
        while self.git.merge_bases("HEAD", theirs).is_empty() {
            let is_shallow = self.git.text(&["rev-parse", "--is-shallow-repository"])? == "true";
            // Another branch may stay shallow however deep this one is fetched.
            if !is_shallow || depth > MAX_DEEPENING {
                return Ok(false);
            }
            self.fetch_branch(&tip.branch, &[&format!("--deepen={depth}")])?;
            depth *= DEEPENING_FACTOR;
        }
        Ok(true)
    }

    /// The team's branch, as far as this clone has it. It moves no ref, so a hook may call it.
    pub(crate) fn shared_without_fetching(&self) -> Result<Tip> {
        let Tip { branch, commit } = self.list_tips()?.shared;
        let latest = commit.and_then(|commit| self.git.commit_id(&commit));
        Ok(Tip { commit: latest.or_else(|| self.git.commit_id(&branch.tracking_ref())), branch })
    }

    /// Makes a branch that follows nothing follow the one that it was just pushed to.
    ///
    /// A push to another remote, such as a fork, sets nothing: the locks would move there too.
    pub(crate) fn follow_if_unset(&self, branch: &str, tips: &Tips) -> Result<()> {
        let pushed = &tips.destination.branch;
        let is_set = self.git.setting(&format!("branch.{branch}.merge")).is_some();
        if !is_set && *pushed == tips.upstream.branch {
            self.git.run(&["config", &format!("branch.{branch}.remote"), &pushed.remote])?;
            self.git.run(&["config", &format!("branch.{branch}.merge"), &pushed.name])?;
        }
        Ok(())
    }
}
