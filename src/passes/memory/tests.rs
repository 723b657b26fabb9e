use std::path::Path;

use fastrand::Rng;

use super::*;

/// `#` is a digit, `@` a name, and `~` a `#`.
const TEXTS: [&str; 47] = [
    "Reconciling Widget shop/web-## in ###ms",
    "Finished syncing deployment \"shop/web-#\" (#.###ms)",
    "Waiting: #/## ready, ##% done",
    "Saw generation ## at 20##-0#-1#T1#:##:##Z",
    "Copied #### rows from 10.#.#.##:####",
    "Updating pod web-#f#c#b#-x#k#m in namespace team-#",
    "Reconciliation finished in #s, next run in ##m#s",
    "syncing apps/v#.Deployment #x## #",
    "image app:#.#.# at ########-##ab-####",
    "Scaled up replica set web-##### to #",
    "localhost : ok=# changed=# failed=#",
    "attempt # of ## for ##########",
    "@",
    "@: reconciling Machine @",
    "Reconciling Widget @",
    "Reconciling Widget @ in namespace @, # ready",
    "Reconciling Widget \"@\" in @.",
    "Reconciling the Widget named '@' in @",
    "Reconciling widget: name=@, namespace=@",
    "Reconcile request {@ @}",
    "Failed to reconcile @: @: no secret",
    "Widget @ synced after ## tries",
    "Widget @ the same",
    "Updated @ to revision @ of generation #",
    "Updated trace @ and @ at @ to #",
    "@ @ @ @ @ @ #",
    "Get https://@/x: 40# Conflict",
    "Status for @ changed: x",
    "Patched @ with ## bytes",
    "At \"@\": 1##########",
    "Patched @, diff: {\"a\": \"@\"}",
    "Phase of @ changed from \"@\" to \"@\"",
    "@ -> @",
    "Scaling @ to # replicas",
    "Reconciliation ~##(timer) Kafka(@): reconciled",
    "Reconciliation ~##(watch) Kafka(@): @ has been patched # times",
    "Executing events for custom resource ResourceID{name='@', namespace='@'}",
    "Saw # children of ResourceID{name='@', namespace='@'} at @",
    "[@] Handler '@' succeeded.",
    "[@] @ has # ready",
    "Running sync for service \"@\" (## of ###)",
    "sync \"@\" failed with #",
    "the wheel of @ rests for #s",
    "wheel @ turns",
    "wheel db-# rests for #s",
    "Reconciliation ~##(timer) Kafka(shop/db-#): scaling from # to ## in ##ms",
    "Event(v1.ObjectReference{Kind:\"Pod\", Namespace:\"@\", Name:\"@\"}): #",
];

const WORDS: &str = "web shop a redis clusteroperator create update patch autoscaler pod failed True \
    Widget Widget.v1.io v1 values.yaml apis null ready db # ## ##### x#k#m a#k#m#z# abcdef## #s 0x# tidy up é bytes";

/// Rules that tell one name from another.
const PROFILE: &str = r#"
name = "picky"

[[line]]
contains = ["of db", "tidy turns", "web/a", "a-7"]
means = ["unchanged"]

[[line]]
starts = ["shop", "pod"]
equals = ["web-db"]
means = ["aside"]

[[line]]
contains = ["wheel "]
pattern = 'wheel (?:of )?(?:(?<name>db-\d+)|\S+ rests for (?<delay>[1-4]s))'
means = ["end"]

[[line]]
starts = ["wheel "]
pattern = '^wheel (?<name>[a-z]+)'
"#;

fn with_digits(pattern: &str, rng: &mut Rng) -> String {
    pattern.chars().map(|c| if c == '#' { rng.digit(10) } else { c }).collect()
}

fn name(rng: &mut Rng) -> String {
    let words: Vec<_> = WORDS.split(' ').collect();
    let mut name = String::from(if rng.u8(..20) == 0 { "/" } else { "" });
    for _ in 0..rng.usize(..3) {
        name += rng.choice(&words).unwrap();
        name.push(char::from(*rng.choice(b"---///.:_").unwrap()));
    }
    with_digits(&(name + rng.choice(&words).unwrap()), rng)
}

fn describe(meaning: Meaning, text: &[u8]) -> String {
    let guess = meaning.guess.map(|guess| (Named::at(guess.places, text), guess.declared));
    format!("{:?} {:?} {guess:?}", meaning.wording, meaning.captured)
}

#[test]
fn what_is_remembered_equals_a_fresh_reading() {
    let profiles = Profiles::default().with(Path::new("picky"), PROFILE).unwrap();
    let (mut memory, rng) = (Memory::new(0), &mut Rng::with_seed(3));
    for (round, pattern) in (0..50_000).zip(TEXTS.iter().cycle()) {
        if round == 10_000 {
            (memory.names_vary, memory.messages) = (true, HashMap::default());
        }
        let named: String =
            pattern.split_inclusive('@').map(|part| part.replace('@', &name(rng))).collect();
        let text = with_digits(&named, rng).replace('~', "#");
        let (bytes, value) = (text.as_bytes(), Value::bare(text.as_bytes()));
        let remembered = (
            describe(memory.message(value, &profiles), bytes),
            memory.value(value, &profiles),
            memory.unmistakable(value, &profiles),
        );
        let fresh = (
            describe(read(bytes, &profiles), bytes),
            Form::of(bytes, &[], &profiles).fill_from(bytes),
            Named::unmistakable(value),
        );
        assert_eq!(format!("{remembered:?}"), format!("{fresh:?}"), "{text}");
    }
    assert!(!memory.sentences.is_empty());
}

#[test]
fn all_objects_share_one_reading_of_a_sentence() {
    let (profiles, mut memory) = (Profiles::default(), Memory::new(0));
    let mut rng = Rng::with_seed(4);
    for _ in 0..REMEMBERED + 100 {
        let name: String = (0..8).map(|_| char::from(*rng.choice(b"bcgjkqwxz").unwrap())).collect();
        let text = format!("Reconciling Widget shop/web-{name}");
        let guess = memory.message(Value::bare(text.as_bytes()), &profiles).guess.unwrap();
        assert_eq!(Named::at(guess.places, text.as_bytes()).name, format!("web-{name}").as_bytes());
    }
    assert_eq!((memory.messages.len(), memory.sentences.len()), (0, 1));
}

#[test]
fn escapes_change_no_reading() {
    let (profiles, mut memory) = (Profiles::default(), Memory::new(0));
    for names_vary in [false, true] {
        (memory.names_vary, memory.messages) = (names_vary, HashMap::default());
        for text in [r#"at revision "rel-a""#, r#"at revision "rel-b""#, r#"Syncing "shop/web-7""#]
        {
            let raw = text.replace('"', r#"\""#);
            let escaped = Value { raw: raw.as_bytes(), shape: Shape::Escaped };
            let [one, other] = [escaped, Value::bare(text.as_bytes())].map(|value| {
                let message = describe(memory.message(value, &profiles), text.as_bytes());
                format!("{message} {:?}", memory.value(value, &profiles))
            });
            assert_eq!(one, other, "{text}");
        }
    }
}

#[test]
fn what_lies_beyond_64_kib_is_still_read() {
    let (profiles, mut memory) = (Profiles::default(), Memory::new(0));
    let object = format!(r#"{{"data":"{}","name":"web","namespace":"shop"}}"#, "a".repeat(70_000));
    assert_eq!(
        memory.unmistakable(Value::bare(object.as_bytes()), &profiles).unwrap().name,
        b"web"
    );
    let text =
        format!("Reconciliation #1({}) Kafka(a/b): {}7 rows", "a".repeat(65_480), "so ".repeat(40));
    assert_eq!(memory.message(Value::bare(text.as_bytes()), &profiles).wording.numbers, 7.0);
}
