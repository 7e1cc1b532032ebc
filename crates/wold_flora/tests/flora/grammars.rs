//! Parsing and deriving grammars. "The book" is *The Algorithmic Beauty of Plants*.

use wold_flora::{Dna, Grammar, Space};

use crate::checks::{assert_sound_2d, assert_sound_3d};
use crate::{grammar, word};

#[test]
fn figure_1_24_of_the_book_has_its_known_counts_and_extents() {
    // The rules, steps and angle; then the symbols, lines, and the least x, greatest x and greatest y.
    let figures = [
        ("F -> F[+F]F[-F]F", 5, 25.7, 7811, 3125, [-35.126, 46.259, 243.0]),
        ("F -> F[+F]F[-F][F]", 5, 20.0, 9373, 3125, [-12.378, 17.033, 63.0]),
        ("F -> FF-[-F+F+F]+[+F-F-F]", 4, 22.5, 11116, 4096, [-11.166, 24.074, 55.898]),
        ("X -> F[+X]F[-X]+X\nF -> FF", 7, 20.0, 13956, 4118, [-70.102, 70.102, 248.934]),
        ("X -> F[+X][-X]FX\nF -> FF", 7, 25.7, 12863, 4118, [-62.331, 62.331, 254.0]),
        ("X -> F-[[X]+X]+F[+FX]-X\nF -> FF", 5, 22.5, 6263, 1488, [-35.874, 18.686, 80.166]),
    ];
    for (rules, steps, angle, symbols, lines, extents) in figures {
        let grammar =
            grammar(&format!("axiom: {}\nangle: {angle}\nsteps: {steps}\n{rules}", &rules[..1]))
                .unwrap();
        for space in [Space::Flat, Space::Solid] {
            let word = grammar.derive(1, space).unwrap();
            let drawing = word.draw().unwrap();
            assert_eq!((word.len(), drawing.lines().count()), (symbols, lines), "{rules}");
            let [low, high] = drawing.bounds().unwrap();
            for (found, known) in [low.x, high.x, high.y].into_iter().zip(extents) {
                assert!((found - known).abs() < 0.001, "{rules}: {found} is not {known}");
            }
        }
    }
}

#[test]
fn parameters_follow_the_known_sequence() {
    let text = "axiom: B(2)A(4,4)\nA(x,y) : y<=3 -> A(x*2,x+y)\nA(x,y) : y>3 -> B(x)A(x/y,0)\nB(x) : x<1 -> C\nB(x) : x>=1 -> B(x-1)";
    let known = ["B(2)A(4,4)", "B(1)B(4)A(1,0)", "B(0)B(3)A(2,1)", "CB(2)A(4,3)", "CB(1)A(8,7)"];
    assert_eq!([0, 1, 2, 3, 4].map(|steps| word(text, steps)), known);
}

#[test]
fn a_signal_travels_by_context() {
    assert_eq!(
        [1, 2].map(|steps| word("axiom: baaaa\nb < a -> b\nb -> a", steps)),
        ["abaaa", "aabaa"]
    );
    assert_eq!(word("axiom: b+-a\nignore: +-\nb < a -> c", 1), "b+-c");
    assert_eq!(word("axiom: b+-a\nb < a -> c", 1), "b+-a");
    assert_eq!(
        word("axiom: A(1)B(2)[D]C(4)\nA(x) < B(y) > C(z) : x < z -> B(x+y+z)", 1),
        "A(1)B(7)[D]C(4)"
    );
}

#[test]
fn context_is_matched_across_brackets() {
    let matches =
        |rule: &str| word(&format!("axiom: ABC[DE][SG[HI[JK]L]MNO]\n{rule} -> 1"), 1).contains('1');
    for rule in
        ["BC < S > G[H]M", "ABC < S", "S > GMNO", "* < C > [DE][S]", "G < H > IL", "S > G[HI[J]L]"]
    {
        assert!(matches(rule), "{rule}");
    }
    for rule in ["DE < S > G", "S > GH", "E > S", "C > D", "L < M", "S > G[I]", "O > A", "O < A"] {
        assert!(!matches(rule), "{rule}");
    }
}

#[test]
fn rules_are_tried_in_order_and_may_erase() {
    assert_eq!(word("axiom: A B A(1)\nA -> x\nA -> y\nB ->", 1), "xA(1)");
    assert_eq!(word("axiom: -+\n- -> +\n+ → -é", 1), "+-é");
}

#[test]
fn weights_share_the_choices_and_a_seed_repeats_them() {
    let grammar = grammar(&format!(
        "axiom: {}\nsteps: 1\nG -> a : 1\nG -> b : 3\nG -> c : 0",
        "G".repeat(8000)
    ))
    .unwrap();
    let [first, again, other] =
        [1, 1, 2].map(|seed| grammar.derive(seed, Space::Solid).unwrap().to_string());
    assert!(first == again && first != other);
    assert!((1850..2150).contains(&first.matches('a').count()) && !first.contains(['c', 'G']));
}

/// An idle rule with a context, or with a condition, makes a grammar take another way of rewriting.
#[test]
fn all_three_ways_of_rewriting_agree() {
    let stochastic = "axiom: A(1)A(2)\nA(x) : x < 9 -> F(random(0,x))[+A(x+1)]A(x+2) : 2\nA(x) -> B(x,2)A(x-1) : 1\nB(a,b) -> F(a*b)";
    assert_eq!(word(stochastic, 9), word(&format!("{stochastic}\nq < q -> q"), 9));
    let plain = "axiom: X\nX -> F[+X]Y[-X]\nF -> FF\nY ->";
    assert_eq!(word(plain, 6), word(&format!("{plain}\nq : 1 -> q"), 6));
    assert_eq!(word(plain, 6), word(&format!("{plain}\nq < q -> q"), 6));
}

#[test]
fn arithmetic_follows_the_usual_precedence() {
    let values = "1+2*3, -2^2, 2^3^2, 2^-1, 7-2-1, 7%4, 1<2 && !(2<=1), 0.1+0.2, 1e2, sin(30), half*height, if(0,1,2)";
    assert_eq!(
        word(&format!("define: half = 1/2\naxiom: A({values})"), 0),
        "A(7,-4,512,0.5,4,3,1,0.3,100,0.5,5,2)"
    );
}

#[test]
fn a_grammar_reads_the_same_however_it_was_saved() {
    let clean = "axiom: F\nsteps: 2\nF -> F[-F]F\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        utf16,
        "  Axiom :\tF # start\n\nsteps:2\nF\u{a0}→ F [ − F ] F".into(),
    ];
    for bytes in saved {
        let grammar = Grammar::parse("a".as_ref(), bytes).unwrap();
        assert_eq!(grammar.derive(1, Space::Solid).unwrap().to_string(), word(clean, 2));
    }
}

#[test]
fn each_error_names_its_line_and_what_is_allowed() {
    let deep = format!("A(x) -> A({}x{})", "(".repeat(5000), ")".repeat(5000));
    let mistakes = [
        ("F -> F[+F", "`[` is never closed"),
        ("F -> F]F[", "closes nothing"),
        ("F -> {F", "`{` is never closed"),
        ("F => FF", "like `F -> F[+F]`"),
        ("angel: 20", "did you mean `angle`"),
        ("angle: steep", "`steep` is not"),
        ("angle: 22,5", "a point before"),
        ("FF -> F", "one character"),
        ("A(x) -> A(x+)", "a number, a name"),
        ("A(x) -> A(x", "ends too soon"),
        ("F -> F(hieght)", "did you mean `height`"),
        ("F -> F(sine(1))", "use one of"),
        ("F -> F(min(1))", "give it 2"),
        ("A(1) -> F", "condition"),
        ("A(x,x) -> F", "rename"),
        ("axiom: G", "on line 1"),
        ("F -> F(1/0)", "division by 0"),
        ("F -> F : -1", "0 or more"),
        ("steps: -1", "0 to 1000"),
        ("steps: 1e9", "0 to 1000"),
        ("F -> F -> G", "line of its own"),
        ("tropism: 1", "x, y, z"),
        ("<<<<<<< ours", "conflict"),
        (&deep, "nested"),
    ];
    for (line, words) in mistakes {
        let error = grammar(&format!("axiom: F\n\n{line}"))
            .and_then(|grammar| grammar.derive(1, Space::Solid).map(drop))
            .unwrap_err()
            .to_string();
        assert!(error.starts_with("a.lsys:3: ") && error.contains(words), "{line}: {error}");
    }
    assert!(grammar("F -> FF").unwrap_err().to_string().contains("no axiom"));
}

#[test]
fn a_grammar_that_explodes_or_churns_is_refused_at_a_stated_limit() {
    let bombs = [
        ("F -> FFFFFFFF", "5000000 symbols"),
        ("F -> A(1)\nA(x) -> A(x)A(x+1)", "5000000 symbols"),
        ("F > * -> FFFF\nq < q -> q", "5000000 symbols"),
        ("F -> A(0)\nA(x) : x < 90 -> A(x+1)A(x+1)\nA(x) ->", "100000000 operations"),
    ];
    for (rules, limit) in bombs {
        let error = grammar(&format!("axiom: F\nsteps: 1000\n{rules}"))
            .unwrap()
            .derive(1, Space::Solid)
            .unwrap_err();
        assert!(error.cause.contains(limit) && error.line == Some(2), "{rules}: {error}");
    }
    let long = grammar("axiom: F\nsteps: 20\nF -> FF").unwrap();
    assert!(long.derive(1, Space::Solid).unwrap().draw().unwrap_err().cause.contains("500000"));
}

#[test]
fn no_damage_to_a_grammar_panics() {
    let text = "axiom: A(1)B\ntropism: 0,-1,0,.2\nA(x) > B : x<3 -> !(x)[+&F(x)~@]{.f+f.}%A(x+1) : 1\nB -> F?(9)/$_B";
    let grow = |text: &str| -> wold_flora::Result<_> {
        let mut dna = Dna::default();
        dna.grammar = Some(grammar(text)?.into());
        Ok((dna.grow(1, 0.9)?, dna.grow_flat(1, 0.9)?))
    };
    let mut grown = 0;
    let mut refused = 0;
    for at in 0..text.len() {
        for replacement in ["", "(", "]", "0", "-", "\n", "é", "9e99"] {
            let damaged = format!("{}{replacement}{}", &text[..at], &text[at + 1..]);
            let Ok((solid, flat)) = grow(&damaged) else {
                refused += 1;
                continue;
            };
            grown += 1;
            let what = format!("{replacement} at {at}");
            assert_sound_3d(&solid.mesh(400), 1e3, &what);
            assert_sound_2d(&flat, 1e3, &what);
        }
    }
    assert!(grown > 100 && refused > 100, "{grown} and {refused}");
}
