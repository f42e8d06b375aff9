"""Reminders in Portuguese."""

import re
from collections.abc import Sequence

from cognix._model.clock import Calendar

from .tables import (
    AFTERNOON,
    DAY,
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
    SMALL_HOURS,
    WEEK,
    WEEKEND,
    WORKING_DAYS,
    YEAR,
    Doubts,
    Language,
    Replies,
    Requests,
    Row,
    Span,
    numbered,
)

_UNITS = {
    SECOND: "s seg segs segundo segundos",
    MINUTE: "m min mins minuto minutos minutinho minutinhos",
    HOUR: "h hs hr hrs hora horas horinha horinhas",
    DAY: "d dia dias",
    WEEK: "semana semanas",
    MONTH: "mes meses",
    Span(months=2): "bimestre bimestres",
    QUARTER: "trimestre trimestres",
    Span(months=6): "semestre semestres",
    YEAR: "ano anos",
}
_AMOUNTS = (
    Row("<amount> ?<unit>"),
    Row("mei[ao][ -](hora|horinha)", amount=30, unit=MINUTE),
    Row("um quarto de hora", amount=15, unit=MINUTE),
    Row("<amount> ?<unit> e mei[ao]", more=0.5),
    Row("<amount>h<minutes:mm>|<amount> ?(h|hs|hrs?|horas?) e <minutes>", unit=HOUR),
)

_H = "( ?(h|hs|hrs?))"
_HOURS = f"({_H}| horas?)?"
_NOON, _MIDNIGHT = "meio[ -]?dia", "meia[ -]?noite"
_AND_MINUTES = "( e <minute:number>( min(utos)?)?)?"
_TO_HOUR = "(para as?|pras?)"
_CLOCKS = (
    Row(f"<hour:figures>(:<minute:mm>)?{_H}|<hour:figures>h<minute:mm>(m|min)?", is_exact=True),
    Row(f"<hour>[:.]<minute:mm>( horas)?|<hour>{_HOURS}{_AND_MINUTES}"),
    Row(f"<hour>{_HOURS} e meia", minute=30),
    Row(f"<hour>{_HOURS} e um quarto", minute=15),
    Row(f"<before:fives>( min(utos)?)? {_TO_HOUR} <hour>{_HOURS}"),
    Row(f"{_NOON}{_AND_MINUTES}|<before:fives> (para o|pro) {_NOON}", hour="12", is_named=True),
    Row(f"{_NOON} e mei[ao]", hour="12", minute=30, is_named=True),
    Row(f"{_MIDNIGHT}{_AND_MINUTES}", hour="0", is_named=True),
    Row(f"{_MIDNIGHT} e meia", hour="0", minute=30, is_named=True),
)

_EVERY = "(tod[ao]|tod[ao]s [ao]s)"
_ON = "(n?[ao] )?"
_THIS = "[nd]?es[st][ae]"
_NEXT = "([nd]?[ao] )?(proxim[ao]|prox\\.?)"
_COMING = "que vem"
_WEEKEND = "(fi(m|ns|nal|nais)[ -]de[ -]semana|fds)"
_DAY = "((n?o )?dia |em |a )"
_YEAR = "( de <year>| <year>)?"
_TOMORROW = "(amanha|amnh?)"
_PIECES = (
    # From now
    Row("(em|daqui( a| ha)?|dentro de|depois de|apos) (uns |umas |cerca de )?<after:span>"),
    Row("daqui( a)? <after:round_minutes>", is_weak=True, is_alone=True),
    Row("(n?es[st]e|n?o) mesmo horario|(n?es[st]a|n?a) mesma hora", keeps_hour=True),
    # Days
    Row("(de |ainda )?(hoje|hj)", offset=0),
    Row(f"{_THIS} <part>", offset=0),
    Row(f"(de )?{_TOMORROW}", offset=1),
    Row(f"(de )?depois de {_TOMORROW}", offset=2),
    Row("<weekdays>", is_weak=True),
    Row("(n[ao]s?|d[aoe]|ao?s?|o) <weekdays>"),
    Row(f"{_THIS} <weekdays:day_name>|{_ON}<weekdays:day_name> agora", which="this"),
    Row(f"{_NEXT} <weekdays:day_name>", which="coming"),
    Row(f"{_ON}<weekdays:day_name> {_COMING}", which="next"),
    Row(f"({_THIS}|no) {_WEEKEND}", weekdays=WEEKEND, which="any"),
    Row(f"{_NEXT} {_WEEKEND}", weekdays=(5,), which="coming"),
    Row(f"{_ON}{_WEEKEND} {_COMING}", weekdays=(5,), which="next"),
    Row(f"{_THIS} semana", week=0),
    Row(f"{_NEXT} semana|([nd]?a )?semana {_COMING}", week=1),
    # Dates
    Row("(em )?<year>-<month:figures>-<day:figures>", is_iso=True),
    Row(f"({_DAY}|de |do dia )?<day> (de )?<month>{_YEAR}"),
    Row(f"({_DAY}|de |do dia )<pair>"),
    Row("<pair>", is_weak=True),
    Row(f"([nd]?o )?dia <day>|{_NEXT} dia <day>|(n?o )?<day:ordinal> dia"),
    Row("(n?os )?dias? <day> e (dia )?<second_day:day>"),
    Row(f"{_ON}<nth> <weekdays:day_name>"),
    Row("(n?o )?(ultimo dia|fim|final)", day=LAST),
    Row("(n?o )?(inicio|comeco)", day=1),
    Row("(n?o )?ultimo dia util", day=LAST_WORKING),
    Row(f"(de|em) <month>{_YEAR}|<month>"),
    Row("d[oe] mes", names_month=True),
    Row(f"{_THIS} mes", months_ahead=0),
    Row(f"{_NEXT} mes|([nd]?o )?mes {_COMING}", months_ahead=1),
    Row("d(o|es[st]e) ano", month=12, needs_last=True),
    Row(f"{_NEXT} ano|([nd]?o )?ano {_COMING}", years_ahead=1),
    Row("(no|o|no dia d[eo]) natal", month=12, day=25),
    Row("(na )?vespera d[eo] natal", month=12, day=24),
    # Times of day
    Row(
        "(as?|ao|das?|do|(la )?pelas|(la |por volta )?d?as|umas) <clocks>( em ponto)?",
        has_preposition=True,
    ),
    Row("<clocks>( em ponto)?", is_weak=True),
    Row("(d[ae]|a|na|pela) <part>( cedo)?"),
    Row("(bem |logo )?ced(inho|o)", part=MORNING, is_weak=True),
    Row("(n?o )?fi(m|nal|nzinho) d[ae] tarde", clock_words="17h"),
    Row("(n?a )?hora do almoco|no almoco", clock_words="12h"),
    # A bare length of time comes after those, since "14h" is a time of day.
    Row("<after:span>", is_weak=True, is_alone=True),
    # Repeats
    Row("(a )?cada (<every:span>|<every:unit>)"),
    Row(f"({_EVERY}|de (cada|todo)|(uma vez|1 vez|1x) (por|ao|na|no)) <every:unit>"),
    Row("de <echo:amount> em <every:span>"),
    Row("de meia em meia hora", every=Span(seconds=1800)),
    Row("de <echo:unit> em <every:unit>"),
    Row("dia sim,? dia nao", every=Span(days=2)),
    Row("semana sim,? semana nao", every=FORTNIGHT),
    Row("<per_day:number>( vezes|x) (por|ao) dia", every=DAY),
    Row("diariamente|todo santo dia", every=DAY),
    Row("semanalmente", every=WEEK),
    Row("quinzenalmente", every=FORTNIGHT),
    Row("mensalmente", every=MONTH),
    Row("trimestralmente", every=QUARTER),
    Row("anualmente", every=YEAR),
    Row(f"{_EVERY} <part>s?", recurs=True),
    Row(f"({_EVERY}|sempre (n[ao]s?|ao?s)) <weekdays>", recurs=True),
    Row(f"(de |{_EVERY} )?<weekdays:day_name>( a | ate |-)<to:day_name>"),
    Row(
        f"({_EVERY} |n?os |em )?dias? (ut(il|eis)|d[ae] semana)|durante a semana",
        weekdays=WORKING_DAYS,
        recurs=True,
    ),
    Row(f"({_EVERY}|nos|aos) {_WEEKEND}|fi(ns|nais) de semana", weekdays=WEEKEND, recurs=True),
    Row(f"{_EVERY} dias? <day>( e (dia )?<second_day:day>)?( d(o|e cada) mes)?", every=MONTH),
    Row(f"{_EVERY} dias? <clocks> da <part>", every=DAY),
    Row(f"{_EVERY} <day:ordinal> dia d[eo] mes", every=MONTH),
    Row(f"{_EVERY} (ultimo dia|fim|final) d[eo] mes", every=MONTH, day=LAST),
    Row(f"{_EVERY} (inicio|comeco) d[eo] mes", every=MONTH, day=1),
    Row(f"{_EVERY} <nth> <weekdays:day_name> do mes", every=MONTH),
    Row(f"{_EVERY} (dia )?(<day> de <month>|<pair>)", every=YEAR),
    Row("(exceto|menos|tirando)( n?[ao]s?| aos)? <excepted:weekdays>", follows=True),
    Row(f"(exceto|menos|tirando)( n?os?| aos)? {_WEEKEND}", excepted=WEEKEND, follows=True),
    Row("(das?|de|do) <opens:clock> (as?|ao|ate( as?| o)?) <closes:clock>"),
    Row("entre (as )?<opens:clock> e (as )?<closes:clock>"),
    # Where a repeat starts and ends
    Row("a partir|comecando|iniciando", section="start"),
    Row("ate|terminando", section="end"),
    Row("(por|durante|(pel|n)[ao]s proxim[ao]s) <lasts:span>"),
    Row("(por )?<times:number> vezes( no total)?", follows=True),
)

_CALENDAR = r"""dias? | semanas? | quinzenas? | mes(?:es)? | anos? | horas? | minutos? | segundos
    | manhas? | tardes? | noites? | madrugadas? | feriados? | fds | natal | pascoa | verao | inverno
    | ferias | (?:segunda|terca|quarta|quinta|sexta|sabado|domingo)s? | seg | qua | qui | sex | sab
    | janeiro | fevereiro | marco | abril | maio | junho | julho | agosto | setembro | outubro
    | novembro | dezembro | almoco | jantar?"""
_SECOND_TIME = r"""
    # Dates
      <bare> (?: hoje | amanha | ontem
        | (?:segunda|terca|quarta|quinta|sexta|sabado|domingo)s?(?![ ]via) )
    | (?: em | por | n[oa]s? | n?es[st][ea] | proxim[ao]s? ) [ ]
      (?:(?:um|fim|final|d[eoa])[ ])* <calendar>
    | <number> [ ] vez(?:es)? | <calendar> [ ] que[ ]vem
    | (?:a|de)[ ](?:manha|tarde|noite|madrugada)
    # Figures
    | \d+ (?: o | hs ) | mais[ ]<number> | <number>[ ](?:de|para|pra)[ ]\w+r
    | (?: as | em | das | pelas | umas | (?:e|ou)(?=[ ]\S+(?:$|[ ](?:de|para|pra)[ ])) )
      [ ] <number>
    # Repeats and their ends
    | tod[ao]s?[ ](?:[ao]s?[ ])?<calendar> | cada | e[ ]de[ ]novo | e[ ]novamente | repet\w+
    | repita | (?:diaria|semanal|quinzenal|mensal|anual)mente | sempre | ate | partir
    | comecando | desde | antes | depois | apos | durante | daqui | antecedencia
    # Conditions and corrections
    | (?<!ver[ ])(?<!verificar[ ])(?<!checar[ ])(?<!perguntar[ ])se | caso | quando | enquanto
    | (?:assim|logo|contanto|sem|nao[ ]ser)[ ]que | dependendo | supondo
    | exceto | menos | salvo | tirando | mas | talvez | alias | digo
    | quer[ ]dizer | ou[ ]melhor | na[ ]verdade | (?<=,[ ]) (?: nao | so )
    # Zones, and another request
    | brt | fuso | <bare>hora(?:rio)?[ ](?:d[aeo]|local) | lembr\w+ | me[ ]avis\w+
    # A task is an infinitive, so "e apaga o outro" and "e fica insistindo" are orders
    | e[ ]\w{2,}[ae][ ](?:[ao]s? | \w+[aei]ndo)
"""

_NAMES = Calendar(
    weekdays=("seg", "ter", "qua", "qui", "sex", "sáb", "dom"),
    months=("jan", "fev", "mar", "abr", "mai", "jun", "jul", "ago", "set", "out", "nov", "dez"),
    day="{weekday}, {day} de {month}",
    year=" de {year}",
    at=" às ",
)
_PLURALS = ("domingos", "segundas", "terças", "quartas", "quintas", "sextas", "sábados")
_WEEKS = {"*": "todo dia", "1-5": "de segunda a sexta", "0,6": "aos sábados e domingos"}
_MONTH_ENDS = {"L": "no último dia de cada mês", "LW": "no último dia útil de cada mês"}


def _listed(items: Sequence[str]) -> str:
    return " e ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _days_in_words(day: str, month: str, weekday: str) -> str | None:
    if (day, month) == ("*", "*") and re.fullmatch(r"\*|1-5|[0-6](,[0-6])*", weekday):
        article = "aos" if weekday[0] in "06" else "às"
        names = [_PLURALS[int(it)] for it in re.findall(r"\d", weekday)]
        return _WEEKS.get(weekday) or f"{article} {_listed(names)}"
    if (day, month) == ("*", "*") and (nth := re.fullmatch(r"([0-6])(?:#(\d)|L)", weekday)):
        ending = "o" if nth[1] in "06" else "a"
        place = f"{nth[2]}{'º' if ending == 'o' else 'ª'}" if nth[2] else f"últim{ending}"
        return f"n{ending} {place} {_PLURALS[int(nth[1])][:-1]} de cada mês"
    if (month, weekday) == ("*", "*") and re.fullmatch(r"LW?|\d+(,\d+)*", day):
        return _MONTH_ENDS.get(day) or f"todo dia {_listed(day.split(','))} do mês"
    if weekday == "*" and day.isdigit() and month.isdigit():
        return f"todo ano em {day} de {_NAMES.months[int(month) - 1]}"
    return None


def _cron_in_words(fields: Sequence[str]) -> str | None:
    minutes, hours, *date = fields
    if not (days := _days_in_words(*date)) or not re.fullmatch(r"\d+(,\d+)*", minutes):
        return None
    if minutes.isdigit() and re.fullmatch(r"\d+(,\d+)*", hours):
        return f"{days} às {_listed([f'{it:0>2}:{minutes:0>2}' for it in hours.split(',')])}"
    if within := re.fullmatch(r"(\d+)-(\d+)|\*", hours):
        window = f", das {within[1]}h às {within[2]}h59" if within[1] else ""
        return f"{days}, aos {_listed(minutes.split(','))} minutos de cada hora{window}"
    return None


PORTUGUESE = Language(
    code="pt",
    common=r"pr[ao]|para|meu|minha|que|uma|\w{2,}cao|hoje|amanha|daqui|dias?|tod[ao]s?|semana"
    r"|ligar|pagar|tomar|comprar|enviar|mandar|levar|buscar|fazer|beber|reuniao|remedio",
    calendar=_NAMES,
    numbers=numbered(
        "um uma, dois duas, tres, quatro, cinco, seis, sete, oito, nove, dez, onze, doze, treze,"
        "catorze quatorze, quinze, dezesseis dezasseis, dezessete dezassete, dezoito,"
        "dezenove dezanove",
        1,
    )
    | numbered("vinte, trinta, quarenta, cinquenta, sessenta, setenta, oitenta, noventa", 20, 10),
    ordinals=numbered("primeiro primeira, segundo segunda, terceiro terceira, quarto quarta", 1)
    | {"ultimo": LAST, "ultima": LAST},
    tens_joint=" e ",
    weekdays=numbered("segunda, terca, quarta, quinta, sexta, sabado, domingo", 0),
    short_weekdays=numbered("seg, ter, qua, qui, sex, sab, dom", 0),
    months=numbered(
        "janeiro jan, fevereiro fev, marco mar, abril abr, maio mai, junho jun, julho jul,"
        "agosto ago, setembro set, outubro out, novembro nov, dezembro dez",
        1,
    ),
    units={word: span for span, words in _UNITS.items() for word in words.split()},
    parts={
        "madrugada": SMALL_HOURS,
        "manha": MORNING,
        "manhazinha": MORNING,
        "tarde": AFTERNOON,
        "noite": NIGHT,
    },
    day_words=("hoje", "amanha"),
    ordinal_mark="[oa°]",
    weekday_mark="[ -]feiras?",
    list_joint=",? e (?:as? |aos? |n[ao]s? |tod[ao] )?",
    amounts=_AMOUNTS,
    clocks=_CLOCKS,
    pieces=_PIECES,
    writes_24_hours=True,
    writes_day_first=True,
    requests=Requests(
        polite="por favor|pfv?|(?:você |voce |vc )?pode(?:ria)?",
        opening="lembr[ae]r?[- ]me|me lembr[ae]r?"
        "|(?:cri[ae]|coloca|coloque) um lembrete(?: para| pra)?",
        to_do=("de", "para", "pra"),
        to_know=("que", "sobre", "do", "da"),
        joint="e depois|e",
    ),
    doubts=Doubts(
        determiners="o os um uma meu meus minha minhas seu sua",
        object_marks="as com para pra pro sobre de do da dos das e dra",
        possessives="de da das do a o",
        particles="",
        time_prepositions="em no na nos nas num numa ao aos à às pelo pela pelas por perto lá este"
        " esta esse essa neste nesta nesse nessa próximo próxima que",
        place="n[ao] | ao",
        calendar=_CALENDAR,
        second_time=_SECOND_TIME,
        adverb="mente",
        leads_into_a_time="e|ou|a|o|d[aeo]|para|pra|nao|nem|nunca",
        clause=r"\bque",
        booking="reservar marcar remarcar desmarcar agendar reagendar cancelar confirmar adiar",
        question=r"o que|qua\w+|como|que",
        early=r"acord\w+ | levant\w+ | despert\w+ | alarme | voo | aeroporto | aviao",
        late=r"jant\w+ | dormir | deitar | filme | novela | festa | show | jogo | cinema",
    ),
    says=Replies(
        title="Lembrete: {text}",
        will_remind="Vou lembrar você {schedule}: {text}",
        took_hour='Se quis dizer {other:%H:%M}, edite a mensagem para "{words}".',
        not_set="Nenhum lembrete foi criado. {why}",
        switched_off="Os lembretes estão desligados nas configurações.",
        paused="Os avisos estão pausados, então ele vai esperar até você retomá-los.",
        quiet="Isso cai no seu horário de silêncio, então vai esperar até {end}, a menos que seja "
        "urgente.",
        make_urgent="Para torná-lo urgente: `cognix watch edit {id} --urgent`.",
        held_paused="Retido até você retomar os avisos.",
        held_quiet="Retido pelo horário de silêncio até {end}.",
        was_due="Era para {at}.",
        once="{at}",
        repeating="{rhythm}; próxima vez: {at}",
        until="{rhythm}, até {day}",
        times_left="{rhythm}, mais {count} vezes",
        last_time="{rhythm}, mais uma vez",
        every="a cada {span}",
        units={
            MINUTE: ("minuto", "minutos"),
            HOUR: ("hora", "horas"),
            DAY: ("dia", "dias"),
            WEEK: ("semana", "semanas"),
            MONTH: ("mês", "meses"),
            YEAR: ("ano", "anos"),
        },
        cron=_cron_in_words,
        request="me lembre {when} de {text}",
        clock=lambda at: f"{at:%Hh%M}",
        date="{weekday} {day} de {month}",
        delay="daqui a {span}",
        either=" ou ",
        say_which="Isso pode ser dois horários diferentes. Diga qual: {choices}.",
        which_do_you_mean="Qual deles? Envie {offers}.",
        which_words="Quais palavras dizem quando? Nada foi criado ainda. Diga primeiro o horário "
        "todo, ou envie {offers}. O que vai entre aspas é só texto, e não muda o horário.",
        two_reminders="São dois lembretes? Envie {first}. Depois envie {second}.",
        when='Quando? Diga o horário todo e depois o quê, como em "me lembre às 17h de ligar". '
        "Um horário é algo como {examples}.",
        offer="`{request}` para ser lembrado {effect}",
        no_end="sem fim, até você apagar o lembrete",
        only_once="uma vez, {at}",
        examples='"em 20 minutos", "amanhã às 9h", "dia 3 de março às 14h30" ou '
        '"de segunda a sexta às 8h"',
        not_understood="Não entendi esse horário. Diga algo como {examples}.",
        no_such_time="Essa data ou hora não existe.",
        say_time_today="Diga a que horas de hoje.",
        whole_minutes="A repetição precisa ser em minutos inteiros.",
        needs_two="Um só lembrete não pode ter todos esses horários. Crie um para cada.",
        ends_too_soon="Ele terminaria antes de se repetir.",
        has_passed="{at} já passou.",
    ),
)
