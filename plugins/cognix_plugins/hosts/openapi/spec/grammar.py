"""Tells from the words of a spec whether they name an act, a read or a thing.

The lists hold the common words. A word that is in none of them is judged by its form and by its
neighbours, and one that stands where a verb would is not taken for a read.
"""

import re
from collections.abc import Container, Sequence
from itertools import dropwhile, takewhile

from cognix.plugin import split_words


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


READS = _set(
    """
    autocomplete browse calculate check compare compute count describe determine diff discover
    display download enumerate estimate explain explore export fetch filter find get give inspect
    list look lookup monitor obtain paginate parse peek ping preview provide query read render
    retrieve return search see serve show stream suggest trace validate view wait watch
    busca buscar consulta consultar devuelve lista listar obtem obtener obter obtiene retorna
    """
)

DELETES = _set(
    """
    del delete destroy discard drop erase forget remove rm
    apagar borrar deletar effacer eliminar entfernen excluir loeschen loschen remover supprimer
    """
)

ACTS = DELETES | _set(
    """
    abandon abort accept ack acknowledge acquire activate add adjust adopt allocate allow append
    apply approve arm assign attach authorize ban bind bump buy cancel checkin checkout clean
    cleanup clear clone close commence confirm connect consume create decline decrease decrement
    demote deny deploy dequeue destroy detach disable disarm disconnect dismiss downvote edit eject
    emit empty enable enqueue enroll evict exec execute expire expose expunge extend finish flush
    freeze generate halt hibernate hide ignore impersonate increase increment init initiate insert
    install invalidate invoke join kick kill leave logoff logout make mark migrate modify move mute
    notify nuke overwrite pause pay perform pop poweroff poweron promote prune publish purge put
    quit re reboot recalculate recheck recompute recover redeem redo refresh register reindex reject
    reload remind rename renew repair reparse replace reset restore resume retry revalidate revert
    revoke rollback rotate save seek sell send set settle shutdown signout signup skip snooze spawn
    start stop submit subscribe suspend terminate toggle truncate turn undo update upgrade upsert
    upvote vacuum wake wipe withdraw write
    adicionar alterar atualizar cancelar crear criar ejecutar enviar executar pagar
    """
)
"""Verbs that change something, and are seldom nouns."""

ACTS_OR_THINGS = _set(
    """
    advance archive assume backfill backup block boost boot borrow brew broadcast build call
    callback capture change charge claim click compact complete convert copy credit cron debit
    deliver deposit dial dim dispatch dispense do drain duplicate end escalate exit fire fix flip
    follow force fork forward fulfill gc grab grant heartbeat import invite launch like load lock
    merge mount open park play power press print process provision proxy pull purchase push raise
    redirect refund relay replay request reserve resize resolve restart retire ring rollout run
    scale scan scrape seal seed share ship shuffle sign sleep split star swap switch sync take test
    touch track train transfer trash trigger upload verify void vote
    """
)
"""Words that change something as verbs, and are nouns too: `/jobs/7/run`, but `/run/7/logs`."""

_ATTRIBUTES = _set(
    """
    about analytics balance capability check count date definition description detail diff error
    health history id info information json latest list log me meta metadata metric name option
    overview policy preference preview progress result schema setting size stat state statistic
    status summary time timeline total type url usage version
    """
)
_THINGS = _set(
    """
    account address avatar body calendar catalog chart code config content cover dashboard data doc
    event feed file folder forecast graph icon image inbox index inventory invoice logo manifest
    note page parent pdf photo picture plan price profile queue quota raw readme receipt report
    search source spec stock template text thumbnail tree value
    """
)
_NOUN_FORM = re.compile(r"\w{3,}(?:[st]ion|ment|ness|ity|[ae]nce|ship|ology)")

DETERMINERS = _set(
    """
    a all an another any each every given it its my one specified that the their them these this
    those your ein eine el la las le les los o os um uma un una une
    """
)
PREPOSITIONS = _set(
    """
    about after and as at based before by for from if in inside into of on or per that to under
    using via when where which who with within without
    """
)
_PREAMBLE = _set(
    """
    allows also api async batch beta bulk call can deprecated endpoint experimental internal is it
    lets method operation route then this to use used will you
    """
)
_OTHER_OPENERS = _set(
    """
    active are available be contain current default do global has have how include last latest main
    may must need new next no not note only public random recent represent require root same should
    simple single support top unread was what whether
    """
)
_NOT_ACTS = DETERMINERS | PREPOSITIONS | _OTHER_OPENERS
_MASS_NOUNS = _set("children data everything history log media people queue trash")
_VERB_FORM = re.compile(
    r"\w{3,}(?:ize|ify)|(?!templ|certific|candid|aggreg|corpor|affili|intermedi|coordin)\w{5,}ate"
    r"|un(?!i[^n]|der|til|less|known|read|seen|safe|spl|\w+(?:ed|ble|ing|[^s]s)$)[a-z]{3,}"
)
_INFLECTION = re.compile(
    r"\w?(?:e?s|e?d|ings?|[eo]?rs?|\w{0,2}ions?|ments?|[ai]ble|[ae]nces?|als?|ive|ly|ups?)|.{0,2}"
)
_GLUES = {it for it in ACTS if len(it) > 3} - {"exec", "init", "mark", "turn"} | {"print"}
_GLUED = re.compile(
    rf"({'|'.join(sorted(_GLUES, key=len, reverse=True))}"
    r"|set(?![tu])|add(?![eiro])|run(?![bntw])|mark(?=a[ls]|read|un))"
    r"(?!list$|watch|down|box|or[^dg]|ivit)([a-z]*)"
)
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n\s*\n|\s[-\u2013\u2014]\s")
_ASIDE = re.compile(r"\[[^\[\]]*\]|\([^()]*\)(?!\w)|<[^<>]*>")
_LONGEST_TEXT = 2000

_EFFECTS = (
    r"(?:acknowledg|add|cancell?|charg|clear|consum|creat|decrement|delet|dequeu|destroy|disabl"
    r"|discard|enabl|eras|execut|increment|invalidat|lock|mark|popp?|purg|record|regenerat|remov"
    r"|resett?|revok|rotat|sav|send|start|stopp?|stor|trigger|updat|wip)"
)
_ALSO_DOES = re.compile(
    rf"(?:^|\b(?:and|then|also|it|this|endpoint|call|request|but|while|before|after) )"
    rf"(?:\w+ly )?(?P<verb>{_EFFECTS}(?:e?s|ing)) (?:{'|'.join(DETERMINERS)})\b"
    rf"|\b(?:will|also) (?:\w+ly )?(?P<will>{_EFFECTS}e?)\b"
    rf"|\b(?P<ing>{_EFFECTS}ing) (?:it|them|one)\b"
    r"|(?<!no )(?<!without )(?P<effect>side effect|not idempotent)"
)
_IS_DONE = re.compile(
    rf"\b(?:is|are|will be|gets?) (?:(?:then|also|\w+ly) )?({_EFFECTS}ed|reset)\b"
    r"|\b(?:email|mail|sms|notification|invitation) (?:is|will be) (sent)\b"
)
_CONDITION = _set("after before how if no not once that unless until when where whether which who")


def name_words(name: str) -> list[str]:
    """The words of a name. A verb that is glued to its object, as in `printlabel`, comes apart."""
    words: list[str] = []
    for word in split_words(name):
        glued = None if word in ACTS_OR_THINGS else _GLUED.fullmatch(word)
        words += glued.groups() if glued and not _INFLECTION.fullmatch(glued[2]) else [word]
    return words


def sentences(text: str) -> list[list[str]]:
    """The words of each sentence, without asides in brackets."""
    parts = _SENTENCE_END.split(_ASIDE.sub(" ", text[:_LONGEST_TEXT]))
    return [words for part in parts if (words := split_words(part))]


def predicate(words: Sequence[str]) -> list[str]:
    """A sentence from its verb on: without "This endpoint will" or "Permanently"."""
    if {"allows", "lets"}.intersection(words[:1]) and "to" in words[:5]:
        words = words[words.index("to") :]
    return list(
        dropwhile(lambda it: it in _PREAMBLE or (it.endswith("ly") and not is_act(it)), words)
    )


def phrase(words: Sequence[str]) -> list[str]:
    """The words before the first preposition, which are a verb and its object, or a noun."""
    return [*words[:1], *takewhile(lambda it: it not in PREPOSITIONS, words[1:])]


def stems(word: str) -> set[str]:
    """The word, and what it may be without a plural's or a third person's ending."""
    return {word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}


def is_plural(word: str) -> bool:
    return word in _MASS_NOUNS or bool(re.search(r"[^sui]s$", word))


def is_attribute(word: str) -> bool:
    """Whether a noun is what is known of a thing, so that "Sync status" is no order to sync."""
    return bool(stems(word) & _ATTRIBUTES)


def is_fact(word: str) -> bool:
    """Whether a word is known to name something that can be read."""
    return is_attribute(word) or bool(stems(word) & _THINGS or _NOUN_FORM.fullmatch(word))


def is_read(word: str) -> bool:
    return bool(stems(word) & READS)


def is_act(word: str) -> bool:
    """Whether a word in its plain form is a verb that changes something, like `unlock`."""
    if word in READS or word in ACTS_OR_THINGS:
        return False
    root = word[2:] if word.startswith(("re", "de")) and word != "design" else word
    return (
        word in ACTS or root in ACTS or root in ACTS_OR_THINGS or bool(_VERB_FORM.fullmatch(word))
    )


def may_act(word: str) -> bool:
    return word in ACTS_OR_THINGS or is_act(word)


def leading_act(words: Sequence[str]) -> str | None:
    """The verb that a sentence starts with, unless that verb is known to read."""
    if not (words := predicate(words)):
        return None
    verb, following = words[0], "".join(words[1:2])
    if verb in ("check", "checks") and following in ("in", "out"):
        return f"check {following}"
    if "export" in stems(verb) and _goes_somewhere(words):
        return verb
    if is_read(verb) or stems(verb) & _NOT_ACTS or following in ("whether", "if"):
        return None
    if stems(verb) & {"perform", "execute", "run"} and phrase(words)[-1] in ("search", "lookup"):
        return None
    if following in DETERMINERS or is_act(verb):
        return verb
    if following in ("of", "for") or (is_plural(verb) and len(phrase(words)) == 1):
        return None
    if any(map(is_act, stems(verb))):
        return verb
    acts = any(map(may_act, stems(verb))) or _goes_somewhere(words)
    return verb if acts and not is_attribute(phrase(words)[-1]) else None


def _goes_somewhere(words: Sequence[str]) -> bool:
    """Whether a sentence is like "Emails report to the owner"."""
    end = len(phrase(words))
    return end > 1 and list(words[end : end + 2]) == ["to", "the"]


def leading_unknown(words: Sequence[str], nouns: Container[str]) -> str | None:
    """The first word of "Water plants", which nothing shows to be a noun or an adjective."""
    words = phrase(predicate(words))
    if len(words) < 2 or is_fact(words[-1]) or is_read(words[-1]):
        return None
    first = words[0]
    known = any(it in nouns or it in READS or it in _NOT_ACTS for it in stems(first))
    describes = re.search(r"[^e]ed$|\w{3}ing$|\d", first) or _NOUN_FORM.fullmatch(first)
    return None if known or describes or words[1] == "s" else first


def side_effect(words: Sequence[str]) -> str | None:
    """The verb of "Returns a message and marks it as read", or of "The message is deleted"."""
    text = " ".join(words)
    if match := _ALSO_DOES.search(text):
        return match[match.lastgroup or 0]
    match = _IS_DONE.search(text)
    if not match or _CONDITION.intersection(text[: match.start()].split()):
        return None
    return match[1] or match[2]


def second_act(words: Sequence[str]) -> str | None:
    """The second verb of "Get or create a cart"."""
    for index, word in enumerate(words[:-1]):
        verb, following = words[index + 1], "".join(words[index + 2 : index + 3])
        if word in ("and", "or", "then"):
            if following in DETERMINERS and any(map(may_act, stems(verb))):
                return verb
            if (is_act(verb) and not is_fact(following)) or (index == 1 and may_act(verb)):
                return verb
    return None
