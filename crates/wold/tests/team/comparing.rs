//! `wold git-setup`, `wold diff` and `git diff`.

use wold_source::editing::{TableKind, TableRef, change};

use crate::studio::Studio;
use crate::support::{Desk, assert_says};

#[test]
fn setting_up_keeps_what_is_there_and_repeats_exactly() {
    let desk = Desk::new();
    desk.ok("new w --size 64 --flat 0 --bare");
    desk.refuses("git-setup w", &["not in a git repository", "git init"]);
    let studio = Studio::local("");
    studio.put(
        "ann",
        ".gitattributes",
        &format!("*.psd binary\n{}*.psd -diff", studio.get("ann", ".gitattributes")),
    );
    studio.ann("wold git-setup w --lfs");
    let once = studio.get("ann", ".gitattributes");
    studio.ann("wold git-setup w");
    assert_eq!(studio.get("ann", ".gitattributes"), once);
    assert!(once.starts_with("*.psd binary\n#"), "{once}");
    assert!(once.ends_with("\n*.psd -diff\n"), "{once}");
    assert_eq!(once.matches("diff=wold merge=wold filter=lfs").count(), 5, "{once}");
    assert_eq!(once.matches("*.[gG][lL][bB] ").count(), 1, "{once}");
}

#[test]
fn a_world_may_be_the_whole_repository() {
    let studio = Studio::local("");
    studio.ok("new . --size 64 --flat 0 --bare");
    studio.write(".gitignore", "/ann\n/bob\n/remote\n");
    for line in [
        "git init -q -b main",
        "wold git-setup .",
        "git config user.name a",
        "git config user.email a@example.invalid",
    ] {
        studio.ok_in(".", line);
    }
    studio.commit(".");
    for (branch, at) in [("one", "10,10"), ("two", "50,50")] {
        studio.ok_in(".", &format!("git switch -qc {branch} main"));
        assert_says(
            &studio.ok_in(".", &format!("wold sculpt . raise --at {at} --radius 5")),
            &["without locks", "no remote"],
        );
        studio.commit(".");
    }
    studio.ok_in(".", "git merge one");
    assert_eq!([[10, 10], [50, 50]].map(|at| studio.heights(".")[at]), [1.0; 2]);
}

#[test]
fn moving_one_object_changes_one_line_of_one_file() {
    let studio = Studio::local("");
    let moved = change(&studio.world("ann"), |draft| {
        let mut entry = draft
            .entry(&TableRef {
                file: "layers/village.toml".into(),
                kind: TableKind::Object,
                name: "inn".into(),
            })
            .unwrap();
        entry.table.insert("at".into(), vec![31.5, 700.0].into());
        draft.replace(&[entry])
    });
    moved.unwrap();
    assert_eq!(studio.ann("git diff --numstat --relative"), "1\t1\tw/layers/village.toml\n");
    assert_says(
        &studio.ann("wold diff w"),
        &["moved object `inn` from 30,10 to 31.5,700", "changed: 1 object, in 1 file"],
    );
}

#[test]
fn wold_and_git_say_the_same_of_a_sector() {
    for flags in ["", "--lfs"] {
        let studio = Studio::local(flags);
        studio.ann("wold sculpt w raise --at 30,30 --radius 5");
        studio.commit("ann");
        let before = studio.ground("ann");
        studio.ann("wold sculpt w lower --at 100,120 --radius 20 --amount 8");
        studio.ann("wold paint w gravel --at 600,600 --radius 5");
        studio.ann("wold remove w well");
        let area = studio
            .ground("ann")
            .values()
            .iter()
            .zip(before.values())
            .filter(|(now, then)| now != then)
            .count();
        let words =
            format!("{area} m² sculpted; the greatest change in height is -8.00 m, at 100,120");
        assert_says(
            &studio.ann("wold diff w"),
            &[&words, "gravel repainted", "around 600,600", "removed object `well` at 50,10"],
        );
        assert_says(&studio.ann("git diff"), &[&words]);
        assert_says(&studio.ann("git show"), &["m² sculpted"]);
        let document: serde_json::Value =
            serde_json::from_str(&studio.ann("wold diff w HEAD~1 --json")).unwrap();
        assert!(document["area_m2"].as_f64().unwrap() > area as f64);
        assert_eq!(document["greatest_change_m"], -8.0);
        assert_eq!(document["objects"], 1);
        studio.fails("ann", "wold diff w -- --output=made", &["no revision `--output=made`"]);
    }
}

#[test]
fn a_pointer_in_place_of_a_sector_is_named_and_setting_up_fetches_it() {
    let studio = Studio::local("--lfs");
    studio.ann("wold sculpt w raise --at 30,30 --radius 5");
    studio.ann("wold sync w");
    studio.ok_in(".", "git clone -q remote cat");
    for line in ["wold bake w", "wold sculpt w raise --at 30,30 --radius 5"] {
        studio.fails("cat", line, &["0_0.wsculpt", "Git LFS pointer", "git lfs pull"]);
    }
    studio.ok_in("cat", "wold git-setup w");
    assert!(studio.ground("cat") == studio.ground("ann"));
}
