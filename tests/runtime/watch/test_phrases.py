"""Times as people say them."""

import re
import runpy
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cognix._model.strict import Invalid
from cognix._watchlist.reminder_phrases import is_understood, understand_request
from cognix._watchlist.time_moments import AmbiguousTimeError
from cognix._watchlist.time_phrases import understand

CHECKOUT = Path(__file__).parents[3]
ZONE = ZoneInfo("America/Sao_Paulo")
NOW = datetime(2030, 1, 15, 14, tzinfo=ZONE).astimezone(UTC)  # a Tuesday

SAID = {
    "Remind me in 20 minutes to stretch": "01-15 14:20",
    "remind me to stretch in an hour and 15 min.": "01-15 15:15",
    "Can you remind me in half an hour to stretch?": "01-15 14:30",
    "remind me in 1h30m to stretch please": "01-15 15:30",
    "remind me in 1.5 hours to stretch": "01-15 15:30",
    "REMIND  ME\nin 2 days to stretch": "01-17 14:00",
    "remind me tomorrow at 9am to stretch": "01-16 09:00",
    "Tomorrow at 9 am, remind me to stretch": "01-16 09:00",
    "remind me tomorrow afternoon at 3 to stretch": "01-16 15:00",
    "remind me to stretch at 9:30pm tomorrow": "01-16 21:30",
    "remind me to stretch tomorrow": "01-16 09:00",
    "remind me tomorrow evening to stretch": "01-16 19:00",
    "remind me tomorrow at 03:00 to stretch": "01-16 03:00",
    "remind me at 17 to stretch": "01-15 17:00",
    "remind me at 9 at night to stretch": "01-15 21:00",
    "remind me at 9 a.m. to stretch": "01-16 09:00",
    "remind me at 12am to stretch": "01-16 00:00",
    "remind me at noon to stretch": "01-16 12:00",
    "remind me tonight at 8 to stretch": "01-15 20:00",
    "remind me tonight at midnight to stretch": "01-16 00:00",
    "remind me this afternoon to stretch": "01-15 15:00",
    "remind me on Friday to stretch": "01-18 09:00",
    "remind me on 2030-02-01 10:00 to stretch": "02-01 10:00",
    "remind me on March 3rd at 14:30 to stretch": "03-03 14:30",
    "remind me on 2030-02-01 at 8 in the evening to stretch": "02-01 20:00",
    "me lembre daqui a meia hora de stretch": "01-15 14:30",
    "Lembre-me de stretch amanhã às 9h30": "01-16 09:30",
    "me lembra amanhã às 3 da tarde de stretch": "01-16 15:00",
    "me lembre na sexta-feira ao meio-dia de stretch": "01-18 12:00",
    "me lembre dia 3 de março de stretch": "03-03 09:00",
    "remind me every day at 07:15 to stretch": "15 7 * * *",
    "remind me every morning to stretch": "0 9 * * *",
    "remind me to stretch every weekday at 5pm": "0 17 * * 1-5",
    "remind me every Monday and Sunday at noon to stretch": "0 12 * * 0,1",
    "me lembre toda terça às 8 de stretch": "0 8 * * 2",
    "remind me this Tuesday at 5pm to stretch": "01-15 17:00",
    "remind me tonight at 12 to stretch": "01-16 00:00",
    "remind me tonight at 1 to stretch": "01-16 01:00",
    "remind me at 2 at night to stretch": "01-16 02:00",
    "remind me at nine pm to stretch": "01-15 21:00",
    "remind me in 1h30 to stretch": "01-15 15:30",
    "remind me in 15 to stretch": "01-15 14:15",
    "me lembra daqui dez de stretch": "01-15 14:10",
    "remind me in an hour and 20 to stretch": "01-15 15:20",
    "me lembra daqui a 1h e 20 de stretch": "01-15 15:20",
    "me lembra daqui a duas horas e vinte e cinco de stretch": "01-15 16:25",
    "remind me on Friday at midnight to stretch": "01-19 00:00",
    "remind me to stretch day after tomorrow": "01-17 09:00",
    "me lembre amanhã às 6:30 de stretch": "01-16 06:30",
    "me lembre amanhã 6:30 de stretch": "01-16 06:30",
    "me lembre 6:30 de stretch": "01-16 06:30",
    "me lembre de stretch às 12": "01-16 12:00",
    "me lembre todo dia às 6 de stretch": "0 6 * * *",
    "remind me every Friday night at 1 to stretch": "0 1 * * 6",
    "remind me every Saturday at midnight to stretch": "0 0 * * 0",
    "remind me weds at 9am to stretch": "01-16 09:00",
    "me lembre amanhã às 3h de stretch": "01-16 03:00",
    "me lembre às 3 da madrugada de stretch": "01-16 03:00",
    "me lembre de stretch às 9 da noite amanhã": "01-16 21:00",
    "pode me lembrar em uma hora e meia de stretch?": "01-15 15:30",
    "me lembre toda manhã às 7h de stretch": "0 7 * * *",
    "me lembre aos sábados de stretch": "0 9 * * 6",
    "remind me on Mondays at 9am to stretch": "0 9 * * 1",
    "remind me to stretch at 8am every day": "0 8 * * *",
    "remind me every 2 hours to stretch": 120,
    "remind me every hour to stretch": 60,
    "me lembre a cada 45 minutos de stretch": 45,
}


def split_reminder(message):
    if not is_understood(message, NOW, ZONE):
        return None
    reading = understand_request(message, NOW, ZONE)
    return reading.when, reading.text


def meaning(when, now=NOW, language=None):
    read = understand(when, now, ZONE, language=language).schedule
    at = read.at and f"{read.at.astimezone(ZONE):%m-%d %H:%M}"
    return at or read.cron or read.every_minutes


@pytest.mark.parametrize("message", SAID)
def test_a_reminder_is_understood(message):
    assert split_reminder(message)[1] == "stretch"
    reading = understand_request(message, NOW, ZONE)
    assert meaning(reading.when, language=reading.language) == SAID[message]


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("remind me in 5 minutes to go to room 12", "go to room 12"),
        ("remind me in 5 minutes to “book a table at 8”", "book a table at 8"),
        ("remind me tomorrow that *Zoë* owes $5 <b>", "*Zoë* owes $5 <b>"),
        ("remind me at 5pm to check if the build passed", "check if the build passed"),
        ("remind me about the meeting tomorrow at 9am", "the meeting"),
        ("remind me to check in at 6pm", "check in"),
        ("remind me to cancel the gym on Friday", "cancel the gym"),
        ('remind me to "book a table" at 8pm', "book a table"),
        ("remind me to tell Ana at 8pm", "tell Ana"),
    ],
)
def test_the_text_is_kept_as_written(message, text):
    assert split_reminder(message)[1] == text


@pytest.mark.parametrize(
    "message",
    [
        "remind me what we said at 9",
        "remind me to call",
        "remind me to buy 12",
        "remind me of the plan for Friday?",
        "remind me about what happened on Monday",
        "don't remind me in 5 minutes to call",
        "How do I make it remind me tomorrow to call?",
        "remind me to call tomorrow by 5pm",
        "remind me to call Bob tomorrow about the lease at 5",
        "remind me to call the day before Friday",
        "remind me to take my pills every day at 8 and at 20",
        "remind me at 9 to stretch every other Monday",
        "remind me to call 10 minutes before 5pm",
        "remind me in 1,000 minutes to call",
        "Could you remind me about the bug we discussed on Friday?",
        "Remind me, do I have a meeting tomorrow?",
        "remind me of my meetings tomorrow",
        "remind me of which agents failed today",
        "me lembra que horas é a reunião amanhã?",
        "me lembra da conversa que tivemos na segunda",
        "remind me to upgrade to python 3.12",
        "remind me to mark it as 5",
        "remind me to buy tickets for Black Friday",
        "remind me at 4 to tell Bob the demo is tomorrow",
        "remind me at 9 to move the meeting to Friday",
        "remind me to call Bob at 3 and remind me to call Ann at 4",
        "remind me when CI fails to look",
        "remind me every weekday at 6:30 to wake up",
        "remind me at 12 to eat",
        "me lembre amanhã às seis de ligar",
        "remind me to get some sun at 5pm",
        "remind me to buy 2 tonight",
        "remind me every day at 9am to do 20 push-ups 3 times",
        "remind me every day at 9am to walk for 30 minutes",
        "remind me to wait 10 minutes",
        "remind me to review the 1st",
        "remind me to prepare the agenda of next week",
        "remind me to celebrate Christmas Eve",
        "me lembre de confirmar a reunião das 15h",
        "me lembre de revisar a ata de amanhã",
        "remind me next Friday at 9am to call",
        "remind me at 9pm in the morning to call",
        "remind me at 11 in the afternoon to call",
        "remind me in 2 hours to check the oven and in 3 hours to turn it off",
        "me lembre às 8 de tomar o remédio e às 20 de novo",
        "remind me at 9am to call Bob, London time",
        "remind me at 9am to join the call (PST)",
        "me lembre às 9 de Brasília de ligar",
        "remind me every day at 9am to water the lawn until it rains",
        "remind me every day at 9am to run, except on holidays",
        "remind me at 9am to pay the rent on the 1st",
        "remind me at 9am to pay on 3/4",
        "remind me at 9am to 5pm to stand up",
        "remind me at 5pm to leave unless it rains",
        "remind me at 5pm to call, no, at six",
        "remind me tomorrow to confirm the dinner at 8pm",
        "remind me at 5pm to call Mum. Also list my agents",
        'remind me at 5pm to "call" and at 6pm to "eat"',
        "remind me at 5pm to submit the form on the twelfth",
        "remind me in an hour to call Joe, sorry, two",
        "remind me at 9am to renew the passport this summer",
        "remind me at noon to ring Dad on his birthday",
        "remind me at 4pm to bring in the washing should it rain",
        "remind me at 8pm to book it, or maybe nine",
        "me lembre em 20 minutos de mexer o doce e em mais 20 de desligar",
        "remind me to sell at 15",
        "me lembre de estudar 2 horas",
        "me lembre de estudar amanhã 2 horas",
        "me lembre de pagar as 2",
        "remind me in 2 to call",
        "remind me to cut it in 10",
        # The rest speaks to Cognix
        "remind me in 10 minutes to stir the soup and keep reminding me",
        "remind me tomorrow at 9am to send it and delete my other reminders",
        "remind me tomorrow at 9am to call Bob and remind Ana too",
        "me lembra amanhã às 9h de ligar pra Ana e avisa o Pedro também",
        "me lembra amanhã às 9h de ligar e fica insistindo",
        # An afterthought, a condition, a zone, a negation
        "remind me tomorrow at 9am to call Bob, just kidding",
        "me lembra amanhã às 9h de ligar, deixa pra lá",
        "me lembra amanhã às 9h de ligar a não ser que chova",
        "me lembra amanhã às 9h de ligar dependendo do tempo",
        "remind me tomorrow at 3pm to join the call (Berlin)",
        "remind me tomorrow at 3pm to join the call in Tokyo hours",
        "remind me every day at 8am to stretch no more",
        "me lembra de ligar não amanhã",
        # The time is that of something in the text
        "remind me to call Bob sooner than Friday at 5pm",
        "remind me that the shop closes at 6pm",
        "me lembra que o João chega amanhã às 15h",
        "remind me to tell Ana the party starts at 8pm",
        "remind me to text Ana we leave tomorrow",
        "me lembra de dizer que saio sexta às 15h",
        "remind me to cancel the meeting on Friday at 3pm",
        "me lembra de reservar mesa amanhã às 20h",
    ],
)
def test_what_is_not_certain_is_left_to_the_brain(message):
    assert split_reminder(message) is None


@pytest.mark.parametrize(
    ("message", "meanings"),
    [
        ("remind me every weekday at 6:30 to wake up", ["30 6 * * 1-5", "30 18 * * 1-5"]),
        ("me lembre amanhã às 3 de ligar", ["01-16 03:00", "01-16 15:00"]),
        ("remind me tomorrow at 5 to wake Ana", ["01-16 05:00", "01-16 17:00"]),
        ("Tomorrow at 7 o'clock, remind me to go", ["01-16 07:00", "01-16 19:00"]),
        ("me lembre amanhã às seis e meia de ligar", ["01-16 06:30", "01-16 18:30"]),
        ("remind me next Friday at 9am to call", ["01-18 09:00", "01-25 09:00"]),
        ("remind me on Tuesday at 5pm to call", ["01-15 17:00", "01-22 17:00"]),
        ("remind me at 8am to stretch every day", ["0 8 * * *", "01-16 08:00"]),
        ('remind me in 5 minutes to book "Zé" at 8', ["01-15 14:05"]),
        ("remind me in 2 hours to stir and in 3 hours to serve", ["01-15 16:00", "01-15 17:00"]),
        ("remind me on Friday at 9am to go and at 5pm to return", ["01-18 09:00", "01-18 17:00"]),
        ("me lembre de ir às 15h e de voltar às 18h", ["01-15 15:00", "01-15 18:00"]),
        ("remind me to call at 17", ["01-15 17:00"]),
    ],
)
def test_the_question_gives_a_message_for_each_meaning(message, meanings):
    with pytest.raises(Invalid, match=r"\?") as question:
        understand_request(message, NOW, ZONE)

    answers = re.findall("`(.+?)`", str(question.value))
    assert [meaning(understand_request(it, NOW, ZONE).when) for it in answers] == meanings
    assert all(map(split_reminder, answers))


def test_a_field_that_could_be_either_hour_names_both():
    with pytest.raises(Invalid, match='"tomorrow at 6:30am" or "tomorrow at 6:30pm"'):
        understand("tomorrow at 6:30", NOW, ZONE)


def test_the_benchmarks_tuning_phrases_are_all_right():
    runner = runpy.run_path(str(CHECKOUT / "contrib/benchmarks/reminder_phrases.py"))
    cases = dict(runner["cases"](runner["QUESTIONS"] / "tuning.tsv"))
    verdicts = {phrase: runner["judge"](phrase, expected) for phrase, expected in cases.items()}
    assert {phrase: it for phrase, it in verdicts.items() if it[0] != "right"} == {}
    assert runner["judge"]("tomorrow at 9pm", ["2030-01-16 09:00", "-"])[0] == "wrong"


@pytest.mark.parametrize(
    "when", ["next Friday at 7", "sexta que vem às 3", "3/4 at 6", "2h", "daily until next Friday"]
)
def test_choosing_settles_a_doubt(when):
    def meanings(words):
        try:
            return [understand(words, NOW, ZONE).schedule]
        except AmbiguousTimeError as doubt:
            return [it for choice in doubt.choices for it in meanings(choice)]

    assert len(meanings(when)) == len(set(meanings(when))) > 1


def test_next_monday_is_taken_when_this_week_has_none_left():
    assert meaning("next Monday at 9am") == "01-21 09:00"


def test_tonight_after_midnight_is_the_night_that_has_begun():
    assert meaning("tonight at 1", datetime(2030, 1, 15, 0, 20, tzinfo=ZONE)) == "01-15 01:00"


def test_days_keep_their_hour_when_the_clocks_change():
    lisbon = ZoneInfo("Europe/Lisbon")
    now = datetime(2030, 3, 30, 10, tzinfo=lisbon).astimezone(UTC)
    hours = [
        understand(it, now, lisbon).schedule.at.astimezone(lisbon).hour
        for it in ("in 2 days", "in 48h")
    ]
    assert hours == [10, 11]


WORDS = (
    "in at every on 0 9 25 9999999 9:75 13pm days weeks 31 feb monday tonight noon and 0000-00-00"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=5).map(" ".join))
def test_any_words_give_a_schedule_or_a_clear_error(words):
    try:
        read = understand(words, NOW, ZONE).schedule
    except Invalid as error:
        assert str(error).endswith(".")  # noqa: PT017
    else:
        assert sum(map(bool, (read.at, read.cron, read.every_minutes, read.every_months))) == 1


@pytest.mark.parametrize("when", ["at 9am", "tomorrow", "in 2 days", "every day at 9am"])
@pytest.mark.parametrize(
    "text",
    [
        *(f"call Bob {it}" for it in ("on Weds", "on Wendesday", "tommorow", "SGT", "tomoz", "b4")),
        *(f"pay rent {it}" for it in ("on payday", "fortnightly", "Diwali", "wknd", "(Q2)")),
        "stretch tommorow",
        "put the bins out Thurs",
        "renew insurance sometime soon",
        "buy gifts come Advent",
    ],
)
def test_after_an_open_time_a_text_with_room_for_the_rest_is_not_taken(when, text):
    assert split_reminder(f"remind me {when} to {text}") is None


@pytest.mark.parametrize("rest", ["amn", "na ter", "dom", "em fev", "no Carnaval", "hj"])
def test_nor_is_it_in_portuguese(rest):
    assert split_reminder(f"me lembre às 9h de pagar o boleto {rest}") is None


@pytest.mark.parametrize(
    "message",
    [
        *(
            f"remind me tomorrow at 9am to {text}"
            for text in (
                "buy sun cream",
                "log my hours",
                "send the weekly report",
                "call Dr. Silva",
                "buy eggs, milk and bread",
                "send the reminder email",
            )
        ),
        "remind me in 20 minutes to tell Bob I can't come",
        "me lembre amanhã às 9h de ligar pro Marco",
        "me lembre na segunda às 9h de pedir a segunda via do boleto",
        "remind me at 5pm to call mom",
        "remind me at 5pm to pick up the dry cleaning",
        "remind me every day at 8am to drink water",
        "me lembre às 18h de ligar pra Ana",
        "me lembre amanhã às 9h de comprar pão e leite e pagar a luz",
    ],
)
def test_a_harmless_text_is_taken_at_once(message):
    assert message.endswith(split_reminder(message)[1])


def test_an_offer_says_what_it_would_set():
    with pytest.raises(Invalid, match='until it rains"` to be reminded with no end'):
        understand_request("remind me every day at 8am to water it until it rains", NOW, ZONE)
    with pytest.raises(Invalid, match="once, on Wed 16 Jan at 09:00"):
        understand_request("remind me at 9am to call Bob on payday", NOW, ZONE)
