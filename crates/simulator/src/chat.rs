//! What players type. Each line is a dialogue act, from a scheme of the paper's size: 8 speech acts, 23 contents and
//! 16 referents, counting `other` in each.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::catalog::{DESSERTS, MAINS, STARTERS};
use crate::world::Dice;

/// An act, and ways to word it, parted by `|`. `{}` stands for a dish; as the referent, for the dish's referent.
#[derive(Clone, Copy)]
pub(crate) struct Line(&'static str, &'static str);

macro_rules! lines {
    ($($name:ident $act:literal $wordings:literal)*) => {
        $(pub(crate) const $name: Line = Line($act, $wordings);)*
    };
}

lines! {
    HELLO "greeting:hello:none" "hello|hi|hi there|good evening|hey|evening|hello there|howdy"
    WELCOME "greeting:hello:restaurant" "welcome to the restaurant|welcome in|hello and welcome|good evening, welcome|welcome to our little place"
    GOODBYE "farewell:goodbye:none" "bye|goodbye|see you|good night|have a nice evening|take care|so long|bye now"
    COME_AGAIN "farewell:goodbye:restaurant" "come again|do come back soon|hope to see you here again|come back any time"
    ASK_TABLE "directive:seat:table" "table for one|a table please|i'd like a table|can i get a table|one for dinner|got a table for me"
    HOW_MANY "question:seat:table" "table for one?|just you tonight?|how many in your party?|would you like a table?|dining alone?"
    FOLLOW "directive:follow:waitress" "follow me|right this way|this way please|come with me|i'll show you to your table"
    SIT "directive:seat:customer" "have a seat|sit anywhere you like|please sit down|take a seat|here is your seat|make yourself comfortable"
    ASK_MENU "directive:bring:menu" "can i see a menu|menu please|could you bring the menu|i need a menu|may i have a menu"
    HERE_MENU "assertion:give:menu" "here is the menu|your menu|here you go|have a look at the menu|here's a menu for you"
    ASK_SPECIALS "question:recommend:food" "what do you recommend?|any specials?|what's good tonight?|what is the special?|what would you have?"
    RECOMMEND "assertion:recommend:{}" "the {} is very good|i recommend the {}|tonight's special is the {}|people love our {}|try the {}"
    ASK_PRICE "question:price:{}" "how much is the {}?|what does the {} cost?|is the {} expensive?"
    PRICE "assertion:price:{}" "the {} is twelve dollars|nine fifty for the {}|{} is only eight bucks|that's fifteen"
    WANT_DRINK "question:desire:drink" "anything to drink?|can i get you a drink?|what will you be drinking?|something from the bar?|thirsty?"
    WANT_FOOD "question:desire:food" "ready to order?|what would you like to eat?|what can i get you?|have you decided?|what will it be?"
    WANT_DESSERT "question:desire:dessert" "any dessert?|room for dessert?|can i tempt you with something sweet?|would you like dessert?"
    WANT_MORE "question:desire:none" "anything else?|will that be all?|can i get you anything else?|something more?"
    ORDER "directive:bring:{}" "i'll have the {}|{} please|can i get the {}|bring me some {}|i'd like the {}|the {} for me|one {}|let me try the {}|{}"
    CANCEL "directive:cancel:{}" "actually forget the {}|no wait, not the {}|cancel the {}|scratch the {}"
    NEED_TIME "directive:wait:waitress" "give me a minute|i need a moment|not yet|still deciding|one sec"
    COMING_UP "confirmation:bring:none" "coming right up|i'll be right back with that|right away|sure, one moment|you got it|be right back"
    PREPARE "directive:prepare:{}" "one {}|{} please|i need a {}|order up: {}|{} for table one|make me a {}|{}"
    HERE_DISH "assertion:give:{}" "here is your {}|your {}|one {} for you|here you go|{}, as ordered"
    ENJOY "expressive:approve:food" "enjoy|bon appetit|enjoy your meal|hope you like it|dig in"
    THANKS "expressive:thanks:none" "thanks|thank you|cheers|thanks a lot|ty|much obliged|great, thanks"
    NO_PROBLEM "expressive:thanks:customer" "you're welcome|no problem|my pleasure|any time|np"
    HOW_IS_IT "question:approve:food" "how is everything?|is the food all right?|enjoying it?|how does it taste?|everything ok here?"
    PRAISE "expressive:approve:food" "delicious|this is great|very tasty|it's lovely|best i've had|mmm"
    COMPLAIN "expressive:complain:{}" "this {} is awful|my {} is cold|there's a hair in my {}|the {} tastes off|i don't like this {}"
    TOO_SLOW "expressive:complain:waitress" "this is taking forever|what slow service|i've been waiting ages|where is my order"
    SORRY "expressive:apologize:none" "sorry|i'm so sorry|my apologies|sorry about that|oh dear, i apologize"
    FINISHED "question:finished:food" "all done?|are you finished?|may i take that?|done with this?|can i clear this?"
    YES "confirmation:yes:none" "yes|yeah|sure|ok|yes please|yep|all right"
    NO "confirmation:no:none" "no|no thanks|nope|not for me|i'm good|no, that's all"
    ASK_BILL "directive:bring:bill" "check please|the bill please|can i get the check|i'm ready to pay|could you bring my bill"
    HERE_BILL "assertion:give:bill" "here is your bill|your check|here you go|whenever you're ready|that's the total"
    PAYING "assertion:pay:bill" "here's the money|that should cover it|all paid|i'll pay cash|there you go"
    TIPPING "assertion:pay:tip" "keep the change|that's for you|a little something extra|here's your tip"
    WEATHER "assertion:chat:none" "nice weather today|quiet in here tonight|it has been a long day|i love this song|looks like rain"
    HOW_ARE_YOU "question:chat:none" "how are you?|how's your day going?|been here before?|are you from around here?|busy night?"
    STOP_THAT "directive:other:customer" "please stop that|put that down|you can't go in there|sir, behave|hands off"
    LAUGH "expressive:laugh:none" "lol|haha|hehe|rofl|ha|:)"
    NONSENSE "other:other:other" "asdf|is this thing on|how do i move|are you a real person|wheee|brb|what do i click|test|i can fly|lag"
}

impl Line {
    /// The act, and one wording of it as a player would type it.
    pub(crate) fn utter(self, dish: &str, dice: &mut Dice) -> (String, String) {
        let referent = match dish {
            "beer" | "wine" => dish,
            _ if DESSERTS.contains(&dish) => "dessert",
            _ if STARTERS.contains(&dish) => "starter",
            _ if MAINS.contains(&dish) => "food",
            "coffee" | "tea" => "coffee",
            _ => "drink",
        };
        let wordings: Vec<&str> = self.1.split('|').collect();
        let text = wordings.choose(dice).copied().unwrap_or_default().replace("{}", dish);
        (self.0.replace("{}", referent), typed(text, dice))
    }
}

/// Adds a player's fillers, slips and punctuation.
fn typed(mut text: String, dice: &mut Dice) -> String {
    if dice.random_bool(0.12) {
        text.insert_str(0, ["um ", "ok ", "well, ", "oh ", "so ", "hey, "].choose(dice).copied().unwrap_or_default());
    }
    if text.len() > 4 && dice.random_bool(0.1) {
        let at = dice.random_range(1..text.len() - 1);
        let dropped = text.remove(at);
        if dice.random_bool(0.5) {
            text.insert(at - 1, dropped);
        }
    }
    if text.ends_with('?') && dice.random_bool(0.3) {
        text.pop();
    } else if dice.random_bool(0.25) {
        text.push_str(["!", ".", "...", "!!"].choose(dice).copied().unwrap_or_default());
    }
    if dice.random_bool(0.35) {
        text[..1].make_ascii_uppercase();
    }
    text
}
