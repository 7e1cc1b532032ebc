//! What a sync commits, and what it leaves alone.

use crate::studio::Studio;
use crate::support::assert_says;

#[test]
fn a_sync_leaves_alone_whatever_the_user_has_git_in_the_middle_of() {
    let operations = [
        ("git merge --no-commit origin/main", "a merge"),
        ("git merge --squash origin/main", "a squash merge"),
        ("git rebase origin/main", "a rebase"),
        ("git cherry-pick origin/main", "a cherry-pick"),
        ("git revert --no-commit HEAD", "a revert"),
    ];
    for (line, name) in operations {
        let studio = Studio::local("");
        studio.edit_layer("ann", "[10, 10]", "[11, 10]");
        // The merges are clean, and the others stop at a conflict.
        let bobs_place = if line.contains("merge") { "[30, 10]" } else { "[10, 10]" };
        studio.edit_layer("bob", bobs_place, "[12, 10]");
        studio.diverge();
        studio.command_in("bob", line).output().unwrap();
        studio.write("bob/.env", "SECRET=1");
        studio.bob("git add ../.env");

        let state = || {
            let git = ["git rev-parse HEAD", "git status", "git ls-files --stage"];
            (
                git.map(|line| studio.bob(line)),
                studio.files("bob/my game"),
                studio.remote_tip("main"),
            )
        };
        let before = state();
        studio.fails("bob", "wold sync w", &[name, "did not start"]);
        assert!(state() == before, "{line}");
    }
}

#[test]
fn a_stash_that_came_back_with_a_conflict_is_not_committed() {
    let studio = Studio::local("");
    studio.edit_layer("ann", "[10, 10]", "[11, 10]");
    studio.edit_layer("bob", "[10, 10]", "[12, 10]");
    studio.bob("git stash -q");
    studio.sync(&["ann", "bob"]);
    studio.fails("bob", "git stash pop", &["CONFLICT"]);
    studio.fails("bob", "wold sync w", &["village.toml", "sync did not make"]);
    studio.bob("wold resolve w --mine");
    studio.sync(&["bob", "ann"]);
    assert_says(&studio.get("ann", "layers/village.toml"), &["[12, 10]"]);
}

#[test]
fn what_is_staged_during_a_syncs_own_merge_stays_out_of_it() {
    let studio = Studio::local("");
    for (user, at) in [("ann", "[11, 10]"), ("bob", "[12, 10]")] {
        studio.edit_layer(user, "[10, 10]", at);
        studio.write(&format!("{user}/my game/main.rs"), format!("// {user}\n"));
    }
    studio.write("ann/my game/lib.rs", "// ann\n");
    studio.diverge();
    studio.fails("bob", "wold sync w", &["in conflict"]);
    studio.bob("wold resolve w --mine");
    studio.fails("bob", "wold sync w", &["main.rs", "settle it with git"]);

    studio.write("bob/my game/main.rs", "// both\n");
    studio.write("bob/my game/lib.rs", "// not ready\n");
    studio.write("bob/.env", "SECRET=1");
    studio.put("bob", ".env", "SECRET=2");
    studio.bob("git add --all ..");
    studio.sync(&["bob", "ann"]);
    assert!(!studio.remote_files("main").contains(".env"));
    assert_eq!(studio.text("ann/my game/main.rs"), "// both\n");
    assert_eq!(studio.text("ann/my game/lib.rs"), "// ann\n");
    assert_eq!(
        studio.bob("git diff --cached --name-only"),
        ".env\nmy game/lib.rs\nmy game/w/.env\n"
    );
}

#[test]
fn a_hidden_file_in_the_world_is_only_shared_once_the_user_has_committed_it() {
    let studio = Studio::local("");
    studio.put("bob", ".env", "SECRET=1");
    studio.put("bob", ".notes/one", "1");
    studio.put("bob", "layers/village.123-0.part", "cut off");
    studio.add_object("bob", "village", "barn");
    assert_says(&studio.bob("wold sync w"), &["not committed: .env, .notes, layers/village.123-0"]);
    let files = studio.remote_files("main");
    assert!([".env", ".notes", ".part"].iter().all(|name| !files.contains(name)), "{files}");

    studio.bob("git add w/.notes");
    studio.bob("git commit -qm Notes");
    studio.put("bob", ".notes/two", "2");
    studio.sync(&["bob"]);
    assert_says(&studio.remote_files("main"), &[".notes/one", ".notes/two"]);
}

#[test]
fn an_ignored_file_that_a_pull_replaces_is_backed_up() {
    let studio = Studio::local("");
    studio.write("bob/.git/info/exclude", "notes.txt\n");
    for user in ["ann", "bob"] {
        studio.put(user, "notes.txt", user);
    }
    studio.sync(&["ann"]);
    assert_says(&studio.bob("wold sync w"), &[".wold/replaced/1/notes.txt"]);
    assert_eq!(studio.get("bob", ".wold/replaced/1/notes.txt"), "bob");
}

#[test]
fn a_pull_that_fails_halfway_is_not_shared_as_a_removal() {
    let studio = Studio::local("");
    for layer in ["village", "woods"] {
        studio.add_object("ann", layer, layer);
    }
    studio.sync(&["ann", "bob"]);
    for layer in ["village", "woods"] {
        studio.add_object("ann", layer, &format!("{layer}_2"));
    }
    studio.add_object("ann", "added", "added");
    studio.sync(&["ann"]);

    // Git removes a file before it writes the new one, as when LFS cannot download that.
    studio.write("bob/.git/info/attributes", "woods.toml filter=broken\n");
    for setting in ["clean cat", "smudge false", "required true"] {
        studio.bob(&format!("git config filter.broken.{setting}"));
    }
    studio.fails("bob", "wold sync w", &["not shared"]);
    assert!(!studio.world("bob").join("layers/woods.toml").exists());

    studio.bob("git config filter.broken.smudge cat");
    studio.add_object("bob", "huts", "hut");
    studio.sync(&["bob", "ann"]);
    assert_says(&studio.get("ann", "layers/woods.toml"), &["\"woods\"", "\"woods_2\""]);
    assert_says(&studio.get("ann", "layers/huts.toml"), &["hut"]);
    assert_says(&studio.get("bob", "layers/added.toml"), &["added"]);
}

#[test]
fn half_a_save_that_cannot_be_undone_is_not_committed() {
    let studio = Studio::local("");
    let head = studio.bob("git rev-parse HEAD");
    studio.add_object("bob", "village", "half");
    studio.put("bob", ".wold/staged/undo.log", "damaged");
    studio.fails("bob", "wold sync w", &["undo.log"]);
    assert_eq!(studio.bob("git rev-parse HEAD"), head);
}
