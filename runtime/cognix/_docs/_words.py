"""Word lists, in lower case and without accents."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH_STOP_WORDS = _words(
    """
    a about also am an and any anybody anyone anything are aren as at be because been being but by
    can cannot could couldn d did didn do does doesn doing don for from had has have having he her
    here him his how i if in into is isn it its just ll m may me might mine my myself no not of on
    or our ours please re really s shall she should so some somehow someone something still such t
    than that the their them then there these they this those to us ve very was wasn we were what
    when where whether which who whom whose why will with won would you your yours
    """
)

PORTUGUESE_STOP_WORDS = _words(
    """
    a ao aos as com como consigo da das de do dos e ela elas ele eles em essa esse esta estao este
    eu faco foi ha isso isto ja lhe mas me meu meus minha minhas na nao nas no nos num numa o onde
    os ou para pela pelas pelo pelos pode podem por porque posso pra quais qual quando que quem sao
    se ser seu seus sua suas tem um uma umas uns voce voces
    """
)
