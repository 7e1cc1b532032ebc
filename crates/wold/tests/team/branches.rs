//! Which branch a sync pulls from and pushes to.

use crate::studio::Studio;
use crate::support::assert_says;

#[test]
fn a_branch_made_from_main_is_pushed_under_its_own_name() {
    for start in ["origin/main", "--track main", "--no-track main"] {
        let studio = Studio::local("");
        let main = studio.remote_tip("main");
        studio.bob(&format!("git switch -qc trial {start}"));
        studio.add_object("bob", "trial", "tower");
        assert_says(&studio.bob("wold sync w"), &["pushed to origin/trial"]);
        assert_eq!(studio.remote_tip("main"), main);
        assert_says(&studio.remote_files("trial"), &["layers/trial.toml"]);
    }
}

#[test]
fn a_branch_pulls_both_its_upstream_and_what_others_pushed_to_it() {
    let studio = Studio::local("");
    studio.bob("git switch -qc trial origin/main");
    studio.sync(&["bob"]);
    studio.add_object("ann", "on_main", "one");
    studio.sync(&["ann"]);
    studio.ann("git fetch -q");
    studio.ann("git switch -q trial");
    studio.add_object("ann", "on_trial", "two");
    studio.sync(&["ann", "bob"]);
    assert_says(&studio.remote_files("trial"), &["on_main.toml", "on_trial.toml"]);
    assert!(!studio.remote_files("main").contains("on_trial.toml"));
    assert_eq!(studio.bob("git config branch.trial.merge"), "refs/heads/main\n");
}

#[test]
fn a_sync_pushes_where_git_push_would() {
    let settings = [
        ("remote.pushDefault fork", "fork", "trial"),
        ("branch.trial.pushRemote fork", "fork", "trial"),
        ("remote.origin.push refs/heads/*:refs/heads/bob/*", "remote", "bob/trial"),
        ("remote.origin.push HEAD:review", "remote", "review"),
        ("push.default upstream", "remote", "main"),
    ];
    for (setting, repository, branch) in settings {
        let studio = Studio::local("");
        studio.ok_in(".", "git init -q --bare -b main fork");
        studio.bob(&format!("git remote add fork {}", studio.path("fork").display()));
        studio.bob("git switch -qc trial origin/main");
        studio.bob(&format!("git config {setting}"));
        studio.add_object("bob", "trial", "tower");
        studio.sync(&["bob"]);

        let head = studio.bob("git rev-parse HEAD");
        for place in ["remote", "fork"] {
            let list = "for-each-ref --format=%(refname:short) --points-at";
            let updated = studio.ok_in(".", &format!("git -C {place} {list} {head}"));
            assert_eq!(updated.trim(), if place == repository { branch } else { "" }, "{setting}");
        }
    }
}

#[test]
fn a_shallow_clone_pulls_on_any_branch_and_fetches_the_history_that_it_lacks() {
    let studio = Studio::local("");
    let remote = format!("file://{}", studio.path("remote").display());
    studio.ok_in(".", &format!("git clone -q --depth 1 {remote} cat"));
    studio.introduce("cat");
    studio.ok_in("cat", "wold git-setup w");
    for user in ["ann", "cat"] {
        studio.ok_in(user, "git switch -qc trial");
        studio.add_object(user, "village", user);
    }
    studio.sync(&["ann", "cat"]);
    assert_says(&studio.get("cat", "layers/village.toml"), &["\"ann\"", "\"cat\""]);
    assert_eq!(studio.ok_in("cat", "wold sync w"), "all was in step\n");

    // Another shallow fetch cuts the remote's history off from the clone's own.
    for id in ["one", "two"] {
        studio.add_object("ann", "village", id);
        studio.sync(&["ann"]);
    }
    studio.ok_in("cat", "git fetch -q --depth 1 origin +trial:refs/remotes/origin/trial");
    studio.add_object("cat", "village", "three");
    studio.sync(&["cat", "ann"]);
    assert_says(&studio.get("ann", "layers/village.toml"), &["one", "two", "three"]);
}
