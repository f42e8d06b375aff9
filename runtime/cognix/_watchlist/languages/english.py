"""Reminders in English."""

from cognix._model.clock import ENGLISH_CALENDAR

from .tables import (
    AFTERNOON,
    DAY,
    EVENING,
    FORTNIGHT,
    HOUR,
    LAST,
    LAST_WORKING,
    MINUTE,
    MONTH,
    MORNING,
    NIGHT,
    QUARTER,
    SECOND,
    WEEK,
    WEEKEND,
    WORKING_DAYS,
    YEAR,
    Doubts,
    Language,
    Replies,
    Requests,
    Row,
    numbered,
)

_UNITS = {
    SECOND: "s sec secs second seconds",
    MINUTE: "m min mins minute minutes",
    HOUR: "h hr hrs hour hours",
    DAY: "d day days",
    WEEK: "w wk wks week weeks",
    FORTNIGHT: "fortnight fortnights",
    MONTH: "mo mos month months",
    QUARTER: "quarter quarters",
    YEAR: "yr yrs year years",
}
_AMOUNTS = (
    Row("<amount>[ -]?<unit>"),
    Row("an? <unit>"),
    Row("a couple (of )?<unit>", amount=2),
    Row("(a )?half[ -](an? )?<unit>", amount=0.5),
    Row("(a )?quarter (of an )?hour", amount=15, unit=MINUTE),
    Row("(three quarters|3/4) of an hour", amount=45, unit=MINUTE),
    Row("<amount> (and a half|1/2) <unit>", more=0.5),
    Row("(<amount> ?|an? )?<unit> and a half", more=0.5),
    Row("<amount>h<minutes:mm>", unit=HOUR),
    Row("(<amount> ?|an )(h|hrs?|hours?) (and )?<minutes>", unit=HOUR),
)

_HALF = r"( ?<half>\.?m\.?| ?<half>)?"
_CLOCKS = (
    Row(f"<hour>([:.]<minute:mm>)?( o'?clock)?{_HALF}"),
    Row(f"<hour>[ -](oh )?<minute:minutes>{_HALF}"),
    Row(f"<hour:figures><minute:mm>{_HALF}", is_terse=True),
    Row("<hour:figures>(h|h<minute:mm>|:<minute:mm>(h| ?hrs))", is_exact=True),
    Row(f"half (past )?<hour>{_HALF}", minute=30),
    Row(f"(a )?quarter (past|after) <hour>{_HALF}", minute=15),
    Row(f"(a )?quarter (to|till?) <hour>{_HALF}", before=15),
    Row(f"<minute:number>( min(ute)?s)? (past|after) <hour>{_HALF}"),
    Row(f"<before:fives>( min(ute)?s)? to <hour>{_HALF}"),
    Row("(12(:00)? ?)?(noon|midday)|lunch ?time", hour="12", is_named=True),
    Row("(12(:00)? ?)?midnight", hour="0", is_named=True),
)

_EVERY = "(every|each)( single)?"
_ABOUT = "((about|around|roughly|exactly|like) )?"
_WORKING = "(week ?|work ?|working |business )day"
_TOMORROW = "(tomm?orr?ow|tmrw?|tmw|tomoz|2morrow)"
_YEAR = "(,? <year>)?"
_OF = "of (the )?"
_PIECES = (
    # From now
    Row(f"(in|after) {_ABOUT}<after:span>('?s?'? time| from now)?"),
    Row("<after:span> (from now|later)"),
    Row("in <after:round_minutes>", is_weak=True, is_alone=True),
    Row("(in )?<shift:span> (from|after)|<shift:span> on"),
    Row("((at )?(this|the same)|same) time", keeps_hour=True),
    # Days
    Row("(later )?today", offset=0),
    Row("(later )?toni(ght|te)", offset=0, part=NIGHT),
    Row("(later )?this <part>", offset=0),
    Row(_TOMORROW, offset=1),
    Row(f"(the )?day after {_TOMORROW}", offset=2),
    Row("<weekdays>", is_weak=True),
    Row("on <weekdays>"),
    Row("(on )?this <weekdays:day_name>", which="this"),
    Row("(on )?((this|the) )?(up)?coming <weekdays:day_name>", which="coming"),
    Row("(on )?next <weekdays:day_name>", which="next"),
    Row("(this( coming)?|(on|at|over) the) weekend", weekdays=WEEKEND, which="any"),
    Row("next weekend", weekdays=(5,), which="next"),
    Row("(of )?this week", week=0),
    Row("(of |early |(at the )?(start|beginning) of )?next week", week=1),
    Row("(the )?week after next", week=2),
    # Dates
    Row("(on )?<year>-<month:figures>-<day:figures>", is_iso=True),
    Row(f"(on )?(the )?<day> (of )?<month>{_YEAR}"),
    Row(f"(on )?<month> (the )?<day>{_YEAR}"),
    Row("on <pair>"),
    Row("<pair>", is_weak=True),
    Row("on (the )?<day:ordinal>( day)?|on (the|day) <day>"),
    Row("(the )?<day:ordinal>( day)?", is_weak=True),
    Row("(on )?(the )?<day:ordinal> (and|&) (the )?<second_day:ordinal>"),
    Row("(on )?(the )?<nth> <weekdays:day_name>"),
    Row("(on )?(the )?last day|((at|on) )?(the )?end", day=LAST),
    Row("(at )?(the )?(start|beginning)", day=1),
    Row(f"(on )?(the )?last {_WORKING}", day=LAST_WORKING),
    Row(f"(of|in) <month>{_YEAR}|<month>"),
    Row(f"{_OF}month", names_month=True),
    Row("(of )?this month", months_ahead=0),
    Row("(of )?next month", months_ahead=1),
    Row("of (the|this) year", month=12, needs_last=True),
    Row("next year", years_ahead=1),
    Row("(on )?(christmas|xmas)( day)?", month=12, day=25, is_weak=True),
    Row("(on )?(christmas|xmas) eve", month=12, day=24, is_weak=True),
    Row("(on )?new year'?s eve", month=12, day=31, is_weak=True),
    Row("(on )?new year'?s day", month=1, day=1, is_weak=True),
    # Times of day
    Row(f"(at {_ABOUT}|around |@ ?)<clocks>( sharp|-?ish)?", has_preposition=True),
    Row("<clocks>( sharp|-?ish)?", is_weak=True),
    Row("(in the|at) <part>"),
    Row("<part>", is_weak=True),
    Row("first thing( in the morning)?", part=MORNING),
    # A bare length of time comes after those, since "14h" is a time of day.
    Row("<after:span>", is_weak=True, is_alone=True),
    # Repeats
    Row(f"({_EVERY}|once every) (<every:span>|<every:unit>)"),
    Row(f"(once (a|an|per)|of {_EVERY}) <every:unit>"),
    Row("every other <every:unit>", skips=2),
    Row("every <skips:ordinal> <every:unit>"),
    Row("every ?day|daily", every=DAY),
    Row("twice (a day|daily|per day)", every=DAY, per_day=2),
    Row("<per_day:number> times (a day|daily|per day)", every=DAY),
    Row(f"({_EVERY} |on )?week ?nights?", weekdays=WORKING_DAYS, recurs=True, part=NIGHT),
    Row("nightly", every=DAY, part=NIGHT),
    Row("hourly", every=HOUR),
    Row("(every hour|hourly) on the hour", every=HOUR, on_the_hour=True),
    Row("weekly", every=WEEK),
    Row("fortnightly", every=FORTNIGHT),
    Row("monthly", every=MONTH),
    Row("quarterly", every=QUARTER),
    Row("yearly|annually", every=YEAR),
    Row(f"{_EVERY} <part>|(in the )?<part>s", recurs=True),
    Row(f"{_EVERY} <weekdays>", recurs=True),
    Row("every other <weekdays:day_name>", every=FORTNIGHT),
    Row(f"({_EVERY} |from |on )?<weekdays:day_name> ?(to|through|thru|[-–]) ?<to:day_name>"),
    Row(f"({_EVERY}|on) {_WORKING}s?|{_WORKING}s", weekdays=WORKING_DAYS, recurs=True),
    Row(f"({_EVERY} |on )?weekday <part>s?", weekdays=WORKING_DAYS, recurs=True),
    Row(f"{_EVERY} weekend|((on|at) (the )?)?weekends", weekdays=WEEKEND, recurs=True),
    Row(f"{_EVERY} <day:ordinal>", every=MONTH),
    Row(f"{_EVERY} <day:ordinal> of the month", every=MONTH),
    Row(f"{_EVERY} <nth> <weekdays:day_name> of (the|each|every) month", every=MONTH),
    Row(f"{_EVERY} (<day> (of )?<month>|<month> (the )?<day>)", every=YEAR),
    Row("(except|but not|but|excluding)( on)? <excepted:weekdays>", follows=True),
    Row("(except|but not|excluding)( on| at)? weekends", excepted=WEEKEND, follows=True),
    Row("(from )?<opens:clock> ?(to|until|till?|[-–]) ?<closes:clock>"),
    Row("between <opens:clock> and <closes:clock>"),
    # Where a repeat starts and ends
    Row("(starting|beginning)( from)?|from", section="start"),
    Row("until|till?|through|thru|ending|up (to|until)", section="end"),
    Row("to", section="end", needs_start=True),
    Row("for (the next )?<lasts:span>"),
    Row("(for )?<times:number> (more )?times( in (total|all))?|x<times:number>", follows=True),
)

_CALENDAR = r"""\w*days? | week(?:end)?s? | wks? | wknd | fortnights? | months? | years?
    | hours? | hrs? | minutes? | mins? | seconds | secs? | mornings? | afternoons? | evenings?
    | nights? | dawn | dusk | sunrise | sunset | eo[dwm] | christmas | xmas | easter | spring
    | summer | autumn | winter | mon | tues? | weds? | thu(?:rs?)? | fri | sat | sun | jan(?:uary)?
    | feb(?:ruary)? | march | apr(?:il)? | may | june? | july? | aug(?:ust)? | sep(?:t|tember)?
    | oct(?:ober)? | nov(?:ember)? | dec(?:ember)? | breakfast | lunch | dinner | \w+time"""
_SECOND_TIME = r"""
    # Dates
      <bare> (?: to(?:day|night|morrow) | tonite | tmrw? | yesterday | noon | midday
        | (?:mid|over)night | (?:mon|tues|wednes|thurs|fri|satur|sun|week)days? | weekends ) (?!'s)
    | (?: on | in | at | by | for | from | over | this | next ) [ ]
      (?:(?:the|an?|few|next|whole|rest|end|of)[ ])* <calendar> (?!'s)
    | <number> [ ] (?: o.?clock | [ap]\.?m | times )
    # Figures
    | \d+ (?: st | nd | rd | th | [ap]\.?m? | ish ) | another[ ]<number> | <number>[ ]to
    | (?: at | by | in | on | the | from | around | past | (?:and|or)(?=[ ]\S+(?:$|[ ]to[ ])) )
      [ ] <number>
    | the[ ] \S* (?: first | second | third | last
        | (?:four|fif|six|seven|eigh|nin|ten|twelf|teen|tie)th ) (?: $ | [ ]of )
    | in[ ]a[ ](?:bit|while)
    # Repeats and their ends
    | every\w*day | every | each | twice | repeat\w* | recurring | snooze | always | once
    | <bare> (?:bi)?(?:dai|hour|night|fortnight|week|month|year|quarter|annual)ly
    | (?:and|then)[ ](?:again|keep) | until | till? | thru | starting | beginning | ending
    | onwards? | before(?:hand)? | after(?:wards?)? | during | within | later | earlier
    # Conditions and corrections
    | (?<!check[ ])(?<!see[ ])(?<!ask[ ])if | unless | when(?:ever)? | while | except\w*
    | excluding | skip\w* | but | provided | assuming | depending | in[ ]case | otherwise
    | (?:as|so)[ ](?:soon|long)[ ]as | actually | should[ ](?:it|there|i|we|s?he|they) | maybe
    | perhaps | permitting | providing | supposing | no[ ](?:more|longer) | any[ ]?more
    | oops | rather | i[ ]meant? | make[ ](?:it|that) | scratch[ ]that | never[ ]?mind
    | (?<=,[ ]) (?: no | not | sorry | only | so )
    # Zones, and another request
    | [ecmp][sd]t | [ep]t$ | [bijk]st | [ce]es?t | ae[sd]t | <bare>time(?=\W*$) | time[ ]?zone
    | (?:pacific|eastern)(?=\W*$) | (?:ping|tell|notify|alert|nag|let)[ ]me | remind(?!ers?[ ]\w)\w*
"""

ENGLISH = Language(
    code="en",
    common="the|to|my|and|for|of|with|on|in|is|up|about|call|check|take|pay|buy|send",
    calendar=ENGLISH_CALENDAR,
    numbers=numbered(
        "one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen,"
        "fourteen, fifteen, sixteen, seventeen, eighteen, nineteen",
        1,
    )
    | numbered("twenty, thirty, forty, fifty, sixty, seventy, eighty, ninety", 20, 10),
    ordinals=numbered(
        "first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth, eleventh,"
        "twelfth, thirteenth, fourteenth, fifteenth, sixteenth, seventeenth, eighteenth,"
        "nineteenth, twentieth",
        1,
    )
    | {"thirtieth": 30, "last": LAST},
    tens_joint="[ -]",
    weekdays=numbered("monday, tuesday, wednesday, thursday, friday, saturday, sunday", 0),
    short_weekdays=numbered("mon, tue tues, wed weds, thu thur thurs, fri, sat, sun", 0),
    months=numbered(
        "january jan, february feb, march mar, april apr, may, june jun, july jul, august aug,"
        "september sep sept, october oct, november nov, december dec",
        1,
    ),
    units={word: span for span, words in _UNITS.items() for word in words.split()},
    parts={"morning": MORNING, "afternoon": AFTERNOON, "evening": EVENING, "night": NIGHT},
    day_words=("today", "tonight", "tomorrow", "weekend"),
    ordinal_mark="st|nd|rd|th",
    weekday_mark="",
    list_joint=",? (?:and|&) (?:at |on |every )?",
    amounts=_AMOUNTS,
    clocks=_CLOCKS,
    pieces=_PIECES,
    writes_24_hours=False,
    writes_day_first=False,
    requests=Requests(
        polite="please|pls|hey|thanks|(?:can|could|would|will) you",
        opening="remind me|(?:set|add|create) (?:me )?a reminder(?: for)?",
        to_do=("to",),
        to_know=("that", "about", "of"),
        joint="and then|and|then",
    ),
    doubts=Doubts(
        determiners="the a an my your his her our their some",
        object_marks="to with about of and dr mr mrs ms",
        possessives="of",
        particles="up down out off back away in on over",
        time_prepositions="on in at by for from over around near towards past upon come since per"
        " this next last coming following first",
        place="(?:on|in|at|for|from) [ ] (?:the|my)",
        calendar=_CALENDAR,
        second_time=_SECOND_TIME,
        adverb="ly",
        leads_into_a_time="and|or|by|around|about|other|for|from|of|to|the|last|this|is|are|due"
        "|than|not|nor|never",
        clause=r"\w[ ](?:that[ ]\w+|i|we|s?he|they|know) "
        r"| \b(?:tell|warn|inform|say)[ ]\w+[ ]\w+",
        booking="book reserve schedule reschedule set arrange cancel confirm move postpone",
        question=r"wh\w+|how|we|you|my|our",
        early=r"wak\w+ | get[ ]up | alarm | breakfast | fl[iy]\w* | airport | plane | sunrise",
        late=r"dinner | supper | bed\w* | sleep | movie | film | party | concert | game | match"
        r"| show | tv | drinks | lock[ ]up",
    ),
    says=Replies(
        title="Reminder: {text}",
        will_remind="I will remind you {schedule}: {text}",
        took_hour='If you meant {other:%H:%M}, edit your message to say "{words}".',
        not_set="No reminder was set. {why}",
        switched_off="Reminders are switched off in the settings.",
        paused="Notices are paused, so it will wait until you resume them.",
        quiet="That is in your quiet hours, so it will wait until {end}, unless it is urgent.",
        make_urgent="To make it so: `cognix watch edit {id} --urgent`.",
        held_paused="Held until you resume notices.",
        held_quiet="Held by quiet hours until {end}.",
        was_due="It was due {at}.",
        once="on {at}",
        repeating="{rhythm}, next on {at}",
        until="{rhythm}, until {day}",
        times_left="{rhythm}, {count} more times",
        last_time="{rhythm}, one more time",
        every="every {span}",
        units={
            MINUTE: ("minute", "minutes"),
            HOUR: ("hour", "hours"),
            DAY: ("day", "days"),
            WEEK: ("week", "weeks"),
            MONTH: ("month", "months"),
            YEAR: ("year", "years"),
        },
        cron=lambda fields: None,
        request="remind me {when} to {text}",
        clock=lambda at: (
            f"{at.hour % 12 or 12}:{at:%M}".removesuffix(":00") + ("am" if at.hour < 12 else "pm")
        ),
        date="{weekday} {day} {month}",
        delay="in {span}",
        either=" or ",
        say_which="That could be two different times. Say which: {choices}.",
        which_do_you_mean="Which do you mean? Send {offers}.",
        which_words="Which words say when? Nothing is set yet. Put the whole time first, or send "
        "{offers}. Words in quotes are only text, and do not change the time.",
        two_reminders="Are those two reminders? Send {first}. Then send {second}.",
        when='When? Say the whole time and then what, as in "remind me at 5pm to call". '
        "A time reads like {examples}.",
        offer="`{request}` to be reminded {effect}",
        no_end="with no end, until you delete it",
        only_once="once, on {at}",
        examples='"in 20 minutes", "tomorrow at 9am", "on 3 March at 14:30" or '
        '"every weekday at 8am"',
        not_understood="That time is not understood. Say it like {examples}.",
        no_such_time="There is no such date or time.",
        say_time_today="Say at what time today.",
        whole_minutes="It can repeat only in whole minutes.",
        needs_two="One reminder cannot have all those times. Set one for each.",
        ends_too_soon="It would end before it repeats.",
        has_passed="{at} has passed.",
    ),
)
