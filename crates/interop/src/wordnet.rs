//! Taxonomies from WordNet's hypernyms: verbs for actions, and nouns for objects. The files are those of wndb(5).

use behaviorc_events::Name;
use behaviorc_taxonomy::Forest;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// One part of speech.
pub struct Dictionary<'a> {
    /// Each lemma's line of the index.
    index: FxHashMap<&'a str, &'a str>,
    data: &'a [u8],
    /// The base forms of each irregular one.
    exceptions: FxHashMap<&'a str, &'a str>,
    part: Part,
}

/// A part of speech.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// For objects. A compound name is known by its last word: `cell_door` is a door.
    Noun,
    /// For actions. A compound name is known by its first word: `steal_key` is a stealing.
    Verb,
}

/// The sense that was taken for a name.
#[derive(Clone, Debug, PartialEq)]
pub struct Sense {
    /// The word that was looked up.
    pub lemma: String,
    /// Which of its senses, from 1.
    pub number: usize,
    /// The definition of each of its senses, commonest first.
    pub glosses: Vec<String>,
    synset: usize,
}

struct Synset<'a> {
    word: &'a str,
    hypernym: Option<usize>,
    gloss: &'a str,
}

impl Part {
    /// The ending of its `index` and `data` files.
    pub fn ending(self) -> &'static str {
        if self == Self::Noun { "noun" } else { "verb" }
    }

    /// The rules of detachment of morphy(7): each suffix, and what takes its place.
    fn detachments(self) -> [(&'static str, &'static str); 8] {
        match self {
            Self::Noun => [
                ("s", ""),
                ("ses", "s"),
                ("xes", "x"),
                ("zes", "z"),
                ("ches", "ch"),
                ("shes", "sh"),
                ("men", "man"),
                ("ies", "y"),
            ],
            Self::Verb => {
                [("s", ""), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")]
            }
        }
    }
}

impl<'a> Dictionary<'a> {
    /// From the contents of its `index`, `data` and `exc` files. `None` if they are not WordNet's.
    pub fn new(part: Part, index: &'a str, data: &'a [u8], exceptions: &'a str) -> Option<Self> {
        let exceptions = exceptions.lines().filter_map(|line| line.split_once(' ')).collect();
        let entries = index.lines().filter_map(|line| line.split_once(' ')).filter(|(lemma, _)| !lemma.is_empty());
        let dictionary = Self { index: entries.clone().collect(), data, exceptions, part };
        entries.clone().next().and_then(|(lemma, _)| dictionary.synsets(lemma)).map(|_| dictionary)
    }

    /// The sense of `name`: the commonest, unless `choice` is a sense's number, another word, or `word.number`.
    pub fn sense(&self, name: &str, choice: Option<&str>) -> Result<Sense, String> {
        let choice = choice.unwrap_or("1");
        let (word, number) = choice.rsplit_once('.').unwrap_or(if choice.parse::<usize>().is_ok() {
            (name, choice)
        } else {
            (choice, "1")
        });
        let (lemma, synsets) = self
            .lemmas(word)
            .into_iter()
            .find_map(|lemma| self.synsets(&lemma).map(|synsets| (lemma, synsets)))
            .ok_or(format!("WordNet has no {} `{word}`", self.part.ending()))?;
        let number = number
            .parse()
            .ok()
            .filter(|number| (1..=synsets.len()).contains(number))
            .ok_or(format!("`{lemma}` has senses 1 to {}, and no `{number}`", synsets.len()))?;
        let glosses =
            synsets.iter().filter_map(|&offset| self.synset(offset)).map(|synset| synset.gloss.to_owned()).collect();
        Ok(Sense { lemma, number, glosses, synset: synsets[number - 1] })
    }

    /// Puts each name, which must be a root of `forest`, under its sense's hypernyms. A name that is just its sense's
    /// word stands for that sense itself. Returns the names that it added.
    pub fn link(&self, senses: &[(Name, Sense)], forest: &mut Forest) -> Vec<Name> {
        let mut nodes = IndexMap::<usize, Name>::new();
        for (name, sense) in
            senses.iter().filter(|(name, sense)| words(name.as_str()).concat() == sense.lemma.replace(['_', '-'], ""))
        {
            nodes.entry(sense.synset).or_insert_with(|| name.clone());
        }
        let mut added = Vec::new();
        for (name, sense) in senses {
            let (mut below, mut met) = (name.clone(), FxHashSet::default());
            let chain =
                std::iter::successors(self.synset(sense.synset).map(|synset| (sense.synset, synset)), |(_, synset)| {
                    Some((synset.hypernym?, self.synset(synset.hypernym?)?))
                });
            // WordNet has a few cycles of its own.
            for (offset, synset) in chain.take_while(|(offset, _)| met.insert(*offset)) {
                let node = nodes.entry(offset).or_insert_with(|| {
                    let word = synset.word.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
                    let mut candidates = [word.clone()]
                        .into_iter()
                        .chain((2..).map(|number| format!("{word}_{number}")))
                        .map(|name| Name::verbatim(&name));
                    let name = candidates
                        .find(|name| forest.get(name.key()).is_none())
                        .unwrap_or_else(|| Name::verbatim(&word));
                    forest.insert(&name);
                    added.push(name.clone());
                    name
                });
                if *node != below && forest.link(node, &below).is_err() {
                    break;
                }
                below = node.clone();
            }
        }
        added
    }

    /// The lemmas that `name` might be, likeliest first.
    fn lemmas(&self, name: &str) -> Vec<String> {
        let words = words(name);
        let parts = (1..=words.len())
            .rev()
            .map(|count| if self.part == Part::Verb { &words[..count] } else { &words[words.len() - count..] });
        let mut lemmas = Vec::new();
        for part in parts {
            let spellings = [part.join("_"), part.concat(), part.join("-")];
            lemmas.extend(spellings.iter().cloned());
            lemmas.extend(spellings.iter().flat_map(|spelling| self.base_forms(spelling)));
            // A phrase may be inflected at its first word: `gave_up`, `attorneys_general`.
            if let [first, rest @ ..] = part
                && !rest.is_empty()
            {
                lemmas.extend(self.base_forms(first).into_iter().map(|base| format!("{base}_{}", rest.join("_"))));
            }
        }
        lemmas
    }

    /// What `word` may be an inflection of, as morphy has it: its exceptions first, and then by the rules.
    fn base_forms(&self, word: &str) -> Vec<String> {
        let irregular = self.exceptions.get(word).into_iter().flat_map(|bases| bases.split_whitespace());
        let mut forms: Vec<String> = irregular.map(str::to_owned).collect();
        if self.part == Part::Noun && (word.ends_with("ss") || word.len() <= 2) {
            return forms;
        }
        // `boxesful` is `boxful`.
        let (stem, end) =
            word.strip_suffix("ful").filter(|_| self.part == Part::Noun).map_or((word, ""), |stem| (stem, "ful"));
        for (suffix, ending) in self.part.detachments() {
            forms.extend(stem.strip_suffix(suffix).map(|base| format!("{base}{ending}{end}")));
        }
        forms
    }

    /// An index line is `lemma pos synset_cnt … synset_offset…`, with the offsets last.
    fn synsets(&self, lemma: &str) -> Option<Vec<usize>> {
        let fields: Vec<&str> = self.index.get(lemma)?.split_whitespace().collect();
        let offsets = fields.get(fields.len().checked_sub(fields.get(1)?.parse().ok()?)?..)?;
        offsets
            .iter()
            .map(|offset| offset.parse().ok().filter(|&offset| self.synset(offset).is_some()))
            .collect::<Option<Vec<_>>>()
            .filter(|synsets| !synsets.is_empty())
    }

    /// A data line starts at the byte that it is named for: `offset file type w_cnt word lex_id … pointers | gloss`.
    fn synset(&self, offset: usize) -> Option<Synset<'a>> {
        let line = std::str::from_utf8(self.data.get(offset..)?.split(|&byte| byte == b'\n').next()?).ok()?;
        let (fields, gloss) = line.split_once('|')?;
        let fields: Vec<&str> = fields.split_whitespace().collect();
        fields.first()?.parse().ok().filter(|own: &usize| *own == offset)?;
        let hypernym =
            fields.windows(2).find(|pair| matches!(pair[0], "@" | "@i")).and_then(|pair| pair[1].parse().ok());
        Some(Synset { word: fields.get(4)?, hypernym, gloss: gloss.split("; \"").next()?.trim() })
    }
}

/// The words of `SoundAlarm`, `sound_alarm` or `sound-alarm2`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, character) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((previous.is_lowercase() && character.is_uppercase()).then_some(' '));
        spaced.push(if character.is_alphabetic() { character } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
