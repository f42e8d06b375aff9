"""Judges whether a reminder's text may still say when, how often or whether to remind.

After a complete time, only a second time or a condition casts doubt. After a time that leaves
something open, any unknown word could be the rest of it, so the text must have a shape that has no
room for one.
"""

import difflib
import re
from itertools import groupby, pairwise

from .time_phrases import DAY_NAMES, plain

_LONGEST_PLAIN_TEXT = 7
_LONGEST_OBJECT = 2
_NEAR_MISS = 0.75


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DETERMINERS = _words(
    "the a an my your his her our their some o os um uma meu meus minha minhas seu sua"
)
_OBJECT_MARKS = _DETERMINERS | _words(
    "to with about of and dr mr mrs ms as com para pra pro sobre de do da dos das e dra"
)
"""What follows one of these is a thing or a person."""
_PARTICLES = _words("up down out off back away in on over")
_TIME_PREPOSITIONS = _words(
    "on in at by for from over around near towards past upon come since per this next last coming"
    " following first em no na nos nas num numa ao aos à às pelo pela pelas por perto lá este esta"
    " esse essa neste nesta nesse nessa próximo próxima que"
)

_BARE = "".join(rf"(?<!\b{word}[ ])" for word in sorted(_DETERMINERS))
"""After a determiner, a word is part of a thing's name: "the weekly report", "my hours"."""
_NUMBER = r"""(?: \d+ | one | two | three | four | five | six | seven | eight | nine | ten | eleven
    | twelve | \w+teen | twenty | thirty | forty | fifty | half | quarter | uma | duas | dois | tres
    | quatro | cinco | seis | sete | oito | nove | dez | onze | doze | quinze | vinte | trinta )"""
_CALENDAR = r"""(?: \w*days? | week(?:end)?s? | wks? | wknd | fortnights? | months? | years?
    | hours? | hrs? | minutes? | mins? | seconds | secs? | mornings? | afternoons? | evenings?
    | nights? | dawn | dusk | sunrise | sunset | eo[dwm] | christmas | xmas | easter | spring
    | summer | autumn | winter | mon | tues? | weds? | thu(?:rs?)? | fri | sat | sun | jan(?:uary)?
    | feb(?:ruary)? | march | apr(?:il)? | may | june? | july? | aug(?:ust)? | sep(?:t|tember)?
    | oct(?:ober)? | nov(?:ember)? | dec(?:ember)? | breakfast | lunch | dinner | \w+time
    | dias? | semanas? | quinzenas? | mes(?:es)? | anos? | horas? | minutos? | segundos | manhas?
    | tardes? | noites? | madrugadas? | feriados? | fds | natal | pascoa | verao | inverno | ferias
    | (?:segunda|terca|quarta|quinta|sexta|sabado|domingo)s? | seg | qua | qui | sex | sab
    | janeiro | fevereiro | marco | abril | maio | junho | julho | agosto | setembro | outubro
    | novembro | dezembro | almoco | jantar? )"""
"""Words that name a time in some places, as in "on Sun", and not in others, as in "sun cream"."""
_DATES = rf"""{_BARE} (?: to(?:day|night|morrow) | tonite | tmrw? | yesterday | noon | midday
        | (?:mid|over)night | (?:mon|tues|wednes|thurs|fri|satur|sun|week)days? | weekends
        | hoje | amanha | ontem | (?:segunda|terca|quarta|quinta|sexta|sabado|domingo)s?(?![ ]via)
        ) (?!['’]s)
    | (?: on | in | at | by | for | from | over | this | next | em | por | n[oa]s? | n?es[st][ea]
        | proxim[ao]s? ) [ ] (?:(?:the|an?|um|few|next|whole|rest|end|of|fim|final|d[eoa])[ ])*
      {_CALENDAR} (?!['’]s)
    | {_NUMBER} [ ] (?: {_CALENDAR} | o.?clock | [ap]\.?m | times | vez(?:es)? )
    | {_CALENDAR} [ ] (?: \d+ | que[ ]vem ) | (?:a|de)[ ](?:manha|tarde|noite|madrugada)"""
_FIGURES = rf"""\d+ (?: st | nd | rd | th | o | [hmsd] | hs | hrs? | mins? | [ap]\.?m? | x | ish )
    | x\d+ | \d+[/:h]\d+\w* | \d\d?-\d\d? | \d\d?\.\d\d?\.\d\d+ | \d+[ ](?:[hm]|mar)
    | (?: at | as | by | in | em | on | the | from | around | past | das | pelas | umas
        | (?:and|or|e|ou)(?=[ ]\S+(?:$|[ ](?:to|de|para|pra)[ ])) ) [ ] {_NUMBER}
    | ^{_NUMBER} | (?:mais|another)[ ]{_NUMBER} | {_NUMBER}[ ](?:to|(?:de|para|pra)[ ]\w+r)
    | the[ ] \S* (?: first | second | third | last
        | (?:four|fif|six|seven|eigh|nin|ten|twelf|teen|tie)th ) (?: $ | [ ]of )
    | in[ ]a[ ](?:bit|while)"""
_REPETITION = rf"""every\w*day | every | each | twice | repeat\w* | recurring | snooze | always
    | {_BARE} (?:bi)?(?:dai|hour|night|fortnight|week|month|year|quarter|annual)ly
    | (?:and|then)[ ]again | once | tod[ao]s?[ ](?:[ao]s?[ ])?{_CALENDAR} | cada | e[ ]de[ ]novo
    | (?:diaria|semanal|quinzenal|mensal|anual)mente | e[ ]novamente | repet\w+ | repita | sempre"""
_RANGE = r"""until | till? | thru | starting | beginning | ending | onwards? | before(?:hand)?
    | after(?:wards?)? | during | within | later | earlier | ate | partir | comecando | desde
    | antes | depois | apos | durante | daqui | antecedencia"""
_CONDITION = r"""(?<!check[ ])(?<!see[ ])(?<!ask[ ])if | unless | when(?:ever)? | while | except\w*
    | excluding | skip\w* | but | provided | assuming | depending | in[ ]case | otherwise
    | as[ ](?:soon|long)[ ]as | actually | should[ ](?:it|there|i|we|s?he|they) | maybe | perhaps
    | oops | rather | i[ ]meant? | make[ ](?:it|that) | scratch[ ]that | never[ ]?mind
    | (?<!ver[ ])(?<!verificar[ ])(?<!checar[ ])(?<!perguntar[ ])se | caso | quando | enquanto
    | (?:assim|logo)[ ]que | exceto | menos | salvo | tirando | mas | talvez | alias | digo
    | quer[ ]dizer | ou[ ]melhor | na[ ]verdade"""
_ZONE = rf"""(?:utc|gmt)\d* | [ecmp][sd]t | [ep]t$ | brt | [bijk]st | [ce]es?t | ae[sd]t
    | {_BARE}time(?=\W*$) | time[ ]?zone | (?:pacific|eastern)(?=\W*$) | fuso
    | (?:america|europe|asia|africa|australia)/\w+ | {_BARE}hora(?:rio)?[ ](?:d[aeo]|local)"""
_ANOTHER_REQUEST = r"remind[ ]me | lembr\w+ | (?:ping|tell|notify|alert)[ ]me | me[ ]avis\w+"
_SECOND_TIME = rf"""\b(?: {_DATES} | {_FIGURES} | {_REPETITION} | {_RANGE} | {_CONDITION}
    | {_ZONE} | {_ANOTHER_REQUEST} )\b | @[ ]?\d
    | , [ ] (?: (?:no|not|nao|sorry|only|so)\b | {_NUMBER}$ ) | (?:[?!;]|\w{{3}}\.) [ ]"""
_WRITTEN_ZONE = rf"^(?:[A-ZÀ-Ý]\w+,?[ ])+(?:de|para|pra|que)[ ] | {_BARE}\b[A-Z]{{2,4}}T\W*$"
"""Zones that their capitals give away: "às 9 de Brasília de ligar", "call Bob SGT"."""


def has_second_time(text: str) -> bool:
    """Whether the text has a time, a repetition, a zone, a condition or a correction."""
    return bool(
        re.search(_SECOND_TIME, plain(text), re.VERBOSE)
        or re.search(_WRITTEN_ZONE, text, re.VERBOSE)
    )


def has_room_for_a_time(text: str) -> bool:
    """False only for a short phrase that ends in its verb or that verb's object."""
    words = re.findall(r"\w+(?:[./'’]\w+)*", text)
    if len(words) > _LONGEST_PLAIN_TEXT or re.search(r"[,(\[–—]| - ", text):
        return True
    if any(word.casefold() in _TIME_PREPOSITIONS for word in words[1:-1]):
        return True
    if words[2:] and words[1].casefold() in _PARTICLES:
        del words[1]  # it is part of the verb: "pick up Ana"
    if any(names and len(list(run)) > _LONGEST_OBJECT for names, run in groupby(words[1:], _names)):
        return True
    return any(
        _could_be_a_time(word, before, follows_verb=index == 0, is_last=index == len(words) - 2)
        for index, (before, word) in enumerate(pairwise(words))
    )


def _names(word: str) -> bool:
    """Whether the word can be part of a thing's name."""
    return not (word.isdigit() or plain(word) in _OBJECT_MARKS | _PARTICLES)


def _could_be_a_time(word: str, before: str, *, follows_verb: bool, is_last: bool) -> bool:
    bare, mark = plain(word), plain(before)
    if mark in _DETERMINERS or not _names(word):
        return False
    if re.search(r"\d", word):
        return True
    if word.istitle() and mark in _OBJECT_MARKS and not bare.endswith("day"):
        return False
    if not is_last:
        return _is_near_a_day(bare)
    is_object = follows_verb or mark in _OBJECT_MARKS
    if not is_object and not (word.islower() and before == before.lower()):
        return True  # a name ends a phrase or starts one: "call Bob tomoz", "call mom Diwali"
    if re.fullmatch(_CALENDAR, bare, re.VERBOSE) or _is_near_a_day(bare):
        return True
    if word.istitle():
        return False
    return word.isupper() or bare.endswith(("ly", "mente")) or _is_short_for_a_day(bare)


def _is_near_a_day(word: str) -> bool:
    alike = [name for name in DAY_NAMES if name[0] == word[:1]]
    return len(word) > 3 and bool(difflib.get_close_matches(word, alike, cutoff=_NEAR_MISS))


def _is_short_for_a_day(word: str) -> bool:
    """People shorten a word to its start, as in "dom", or to its consonants, as in "amn"."""
    if len(word) > 1 and not re.search("[aeiouy]", word[1:]):
        return any(re.match(".*".join(map(re.escape, word)), name) for name in DAY_NAMES)
    return len(word) > 2 and any(name.startswith(word[:4]) for name in DAY_NAMES)
