"""Finds the time and the text in "remind me…". What is not certain is left to the brain."""

import re
from datetime import datetime, tzinfo

from attrs import evolve, frozen

from cognix._model.strict import Invalid

from .time_phrases import (
    EXAMPLES,
    AmbiguousTimeError,
    is_certain,
    is_time,
    plain,
    stands_out,
    understand,
)

_REQUEST = re.compile(
    r"(?:(?:please|can you|could you|por favor|(?:você |voce )?pode(?:ria)?),? )*"
    r"(?P<first>.{0,60}?),? ?"
    r"(?:(?P<english>remind me)|lembr[ae][- ]me|me lembr[ae]r?)\b[,:]? ?(?P<rest>.*?)"
    r"(?:,? (?:please|por favor))?(?P<end>[.!?]*)",
    re.IGNORECASE,
)
_TO_DO = {True: ("to",), False: ("de", "para", "pra")}
_TO_KNOW = {True: ("that", "about", "of"), False: ("que", "sobre", "do", "da")}
_LONGEST_TIME = 12

_QUOTED = re.compile(r'["“]([^"“”]*[^"“”\s][^"“”]*)["”]')
_QUESTION = re.compile(r"\b(?:wh\w+|how|we|you|my|our|o que|qua\w+|como|que)\b")

_NUMBER = r"""(?: \d+ | one | two | three | four | five | six | seven | eight | nine | ten | eleven
    | twelve | \w+teen | twenty | thirty | forty | fifty | half | quarter | uma | duas | dois | tres
    | quatro | cinco | seis | sete | oito | nove | dez | onze | doze | quinze | vinte | trinta )"""
_CALENDAR = r"""to(?:day|night|morrow) | tonite | tmrw? | yesterday | (?:week|work|holi)?days?
    | week(?:end)?s? | fortnights? | months? | years? | hours? | hrs? | minutes? | mins? | seconds
    | secs? | mornings? | afternoons? | evenings? | (?:mid|over)?nights? | noon | midday | dawn
    | dusk | sunrise | sunset | o.?clock | [ap]\.?m | eo[dwm] | christmas | easter
    | (?:this|in|in[ ]the)[ ](?:spring|summer|autumn|fall|winter) | n[oa][ ](?:verao|inverno|ferias)
    | on[ ](?:\S+[ ]){1,2}(?:birthday|anniversary) | no[ ](?:\w+[ ])?aniversario
    | (?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)? | jan(?:uary)?
    | feb(?:ruary)? | march | apr(?:il)? | (?:in|of)[ ]may | june? | july? | aug(?:ust)?
    | sep(?:t|tember)? | oct(?:ober)? | nov(?:ember)? | dec(?:ember)? | (?:may|mar)[ ]\d+
    | (?:at|by)[ ](?:breakfast|lunch|dinner) | (?:bed|lunch|dinner)time
    | hoje | amanha | ontem | dias? | semanas? | quinzenas? | mes(?:es)? | anos? | horas? | minutos?
    | segundos | manhas? | tardes? | noites? | madrugadas? | feriados? | fds | natal | pascoa
    | (?:segunda|terca|quarta|quinta|sexta|sabado|domingo)s? | seg | qua | qui | sex | sab
    | janeiro | fevereiro | marco | abril | maio | junho | julho | agosto | setembro | outubro
    | novembro | dezembro | n[oa][ ](?:almoco|jantar?)"""
_FIGURES = rf"""\d+ (?: st | nd | rd | th | o | [hmsd] | hs | hrs? | mins? | [ap]\.?m? | x | ish )
    | x\d+ | \d+[/:h]\d+\w* | \d\d?-\d\d? | \d\d?\.\d\d?\.\d\d+ | \d+[ ](?:[hm]|may|mar)
    | (?: at | as | by | in | em | on | the | from | around | past | das | pelas | umas
        | (?:and|or|e|ou)(?=[ ]\S+(?:$|[ ](?:to|de|para|pra)[ ])) ) [ ] {_NUMBER}
    | ^{_NUMBER} | (?:mais|another)[ ]{_NUMBER} | {_NUMBER}[ ](?:to|(?:de|para|pra)[ ]\w+r)
    | the[ ] \S* (?: first | second | third | last
        | (?:four|fif|six|seven|eigh|nin|ten|twelf|teen|tie)th ) (?: $ | [ ]of )
    | in[ ]a[ ](?:bit|while)"""
_REPETITION = r"""every\w*day | every | each | (?:bi)?(?:dai|hour|night|week|month|year|quarter)ly
    | annually | again | once | twice | times | repeat\w* | recurring | snooze | always | then
    | tod[ao]s? | cada | (?:diaria|semanal|quinzenal|mensal|anual)(?:mente)? | diario | de[ ]novo
    | novamente | vez(?:es)? | repet\w+ | repita | sempre"""
_RANGE = r"""until | till? | through | thru | between | starting | beginning | ending | onwards?
    | before(?:hand)? | after(?:wards?)? | during | within | later | earl(?:y|ier) | next | now
    | ate | entre | partir | comecando | desde | antes | depois | apos | durante | daqui | cedo
    | proxim[ao]s? | agora | antecedencia"""
_CONDITION = r"""(?<!check[ ])(?<!see[ ])(?<!ask[ ])if | unless | when(?:ever)? | while | only
    | except\w* | excluding | skip\w* | but | provided | assuming | depending | in[ ]case
    | as[ ](?:soon|long)[ ]as | otherwise | not | never | \w+n['’]t | dont | actually | instead
    | should[ ](?:it|there|i|we|s?he|they) | maybe | perhaps | talvez
    | sorry | oops | rather | i[ ]meant? | make[ ](?:it|that) | scratch[ ]that
    | (?<!ver[ ])(?<!verificar[ ])(?<!checar[ ])(?<!perguntar[ ])se | caso | quando | enquanto
    | (?:assim|logo)[ ]que | so | somente | apenas | exceto | menos | salvo | tirando | mas | nao
    | nunca | nem | alias | digo | quer[ ]dizer | ou[ ]melhor | na[ ]verdade"""
_ZONE = r"""(?:utc|gmt)\d* | [ecmp][sd]?t | brt | [bijk]st | [ce]e?s?t | ae[sd]t | time
    | (?:time)?zone | pacific | eastern | (?:america|europe|asia|africa|australia)/\w+
    | horario | fuso"""
_ANOTHER_REQUEST = r"remind\w* | lembr\w+ | (?:ping|tell|notify|alert)[ ]me | me[ ]avis\w+"
_ABOUT_THE_TIME = rf"""\b(?: {_CALENDAR} | {_FIGURES} | {_REPETITION} | {_RANGE} | {_CONDITION}
    | {_ZONE} | {_ANOTHER_REQUEST} )\b | @[ ]?\d
    | , [ ] (?: no\b | {_NUMBER}$ ) | (?:[?!;]|\w{{3}}\.) [ ]"""
"""What may still say when, how often or whether to remind, if it is left in a reminder's text."""
_LEADS_INTO_A_TIME = re.compile(
    r"\b(?:\d+|and|or|by|around|about|other|for|from|of|to|the|last|this|is|are|due"
    r"|e|ou|a|o|d[aeo]|para|pra)$"
)
_PLACE = re.compile(r"(?:[A-ZÀ-Ý]\w+,? )+(?:de|para|pra|que) ")
"""The zone in "às 9 de Brasília de ligar"."""


@frozen
class Reading:
    """One way to part a request into a time and a text."""

    when: str
    text: str
    english: bool
    is_whole: bool
    """Whether nothing in the text could belong to the time."""

    def request(self, when: str) -> str:
        """The message that asks for this text at `when`, beyond doubt."""
        text = self.text
        if _speaks_of_time(text):
            text = '"{}"'.format(re.sub('["“”]', "'", text))
        opening, join = ("remind me", "to") if self.english else ("me lembre", "de")
        return f"{opening} {when} {join} {text}"


def is_reminder(message: str) -> bool:
    found = _REQUEST.fullmatch(" ".join(message.split()))
    return bool(found and (not found["first"] or is_time(found["first"])))


def split_reminder(message: str) -> tuple[str, str] | None:
    """The time and the text, if all of the message was understood."""
    match _readings(message):
        case [only] if only.is_whole and is_certain(only.when):
            return only.when, only.text
    return None


def understand_request(message: str, now: datetime, zone: tzinfo) -> tuple[str, str]:
    """The time and the text. Raises `Invalid` with one question that says what to send instead."""
    found = _readings(message)
    choices = [(it, when) for it in found for when in _wordings(it.when, now, zone)]
    if not choices:
        raise Invalid(
            'When? Say the whole time and then what, as in "remind me at 5pm to call". '
            f"A time reads like {EXAMPLES}."
        )
    is_whole = all(it.is_whole for it in found)
    if is_whole and len(choices) == 1:
        return found[0].when, found[0].text
    requests = " or ".join(f"`{it.request(when)}`" for it, when in choices)
    if is_whole:
        raise Invalid(f"Which do you mean? Send {requests}.")
    raise Invalid(
        f"Which words say when? Send {requests} if that is what you mean. "
        "Otherwise send one reminder at a time, with its whole time first."
    )


def _wordings(when: str, now: datetime, zone: tzinfo) -> list[str]:
    """One wording for each time that `when` can mean."""
    try:
        understand(when, now, zone)
    except AmbiguousTimeError as doubt:
        return [words for choice in doubt.choices for words in _wordings(choice, now, zone)]
    return [when]


def _readings(message: str) -> list[Reading]:
    """What the message may ask for. The time may come before the text, after it, or both."""
    if not (found := _REQUEST.fullmatch(" ".join(message.split()))):
        return []
    english, words = bool(found["english"]), found["rest"].split()
    for start in range(min(_LONGEST_TIME, len(words) - 2), -1, -1):
        join, head = words[start].casefold(), " ".join([found["first"], *words[:start]]).strip()
        to_do, rest = join in _TO_DO[english], words[start + 1 :]
        if not (to_do or join in _TO_KNOW[english]):
            continue
        if not head:
            may_ask = not to_do and ("?" in found["end"] or _QUESTION.search(plain(" ".join(rest))))
            return [] if may_ask else _time_last("", rest, english=english, to_do=to_do)
        if is_time(head):
            first = _time_first(head, " ".join(rest), english=english)
            if first.is_whole:
                return [first]
            return [*_time_last(head, rest, english=english, to_do=to_do), first]
    return []


def _time_first(when: str, text: str, *, english: bool) -> Reading:
    if not english and re.fullmatch(r"\d\d?[:.]\d\d", when):
        when = f"às {when}"  # it is Portuguese too, and so on the 24-hour clock
    if quoted := _QUOTED.fullmatch(text):
        return Reading(when, quoted[1].strip(), english, is_whole=True)
    return Reading(when, text, english, is_whole=not _speaks_of_time(text))


def _time_last(head: str, rest: list[str], *, english: bool, to_do: bool) -> list[Reading]:
    for end in range(max(1, len(rest) - _LONGEST_TIME), len(rest)):
        tail, text = " ".join(rest[end:]), " ".join(rest[:end]).rstrip(",")
        if not is_time(when := f"{head} {tail}".strip()):
            continue
        reading = _time_first(when, text, english=english)
        if not reading.is_whole or _LEADS_INTO_A_TIME.search(plain(text)):
            return []
        # In "about the party on Friday", the day may be the party's.
        is_sure = stands_out(tail) and (to_do or bool(re.search(r"\d", tail)))
        return [evolve(reading, is_whole=is_sure)]
    return []


def _speaks_of_time(text: str) -> bool:
    return bool(re.search(_ABOUT_THE_TIME, plain(text), re.VERBOSE) or _PLACE.match(text))
