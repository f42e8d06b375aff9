"""Word lists, in lower case and without accents."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH_STOP_WORDS = _words(
    """
    a about also am an and any anybody anyone anything are as at be because been being but by can
    could d did do does doing for from had has have having he her here him his how i if in into is
    it its just ll m may me might mine my myself no not of on or our ours please re really s shall
    she should so some somehow someone something still such than that the their them then there
    these they this those to us ve very was we were what when where whether which who whom whose
    why will with would you your yours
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

# These shape a question more than they say what it is about.
WEAK_WORDS = _words(
    """
    able after again all already always another arent automatically before between both cannot cant
    computer couldnt didnt different doesnt dont each else every get give go going happen how
    inside instead isnt keep know let like look machine make many mean more much need new now off
    one only onto other out over own people possible put really right same say see set several take
    tell thing think through too try two up use using want wasnt way while without wont work write
    faz fazer mais muito preciso quero sem todo todos usar ver
    """
)

# Each line holds words and phrases that users and writers of software manuals swap for one another.
SYNONYMS = """
    add, create, new
    start, launch, run, execute, invoke
    remove, delete, erase, uninstall, get rid of, discard, drop
    clear, clean, reset, purge, wipe
    change, modify, edit, customize, override, configure
    update, upgrade, newer, outdated
    undo, revert, roll back, rollback, restore, take back
    enable, turn on, switch on, activate
    disable, turn off, switch off, deactivate
    stop, halt, abort, cancel, terminate, quit, exit, shut down
    pause, suspend
    resume, continue
    wait, sleep, delay
    show, display, view, list, print, see
    hide, exclude, suppress, silence, mute, quiet
    ignore, exclude, skip, omit, leave out
    find, search, locate, look up
    check, verify, validate, assert
    save, store, persist, write
    read, load
    fetch, download, retrieve
    accept, receive
    force, override
    compress, gzip, zip
    split, separate, divide
    fix, patch, repair
    publish, upload, release
    throw, raise
    catch, handle
    fake, mock, stub
    choose, select, pick
    define, declare, specify
    limit, maximum, max, restrict
    install, set up, setup
    login, log in, sign in, signin, authenticate, authentication, auth
    logout, log out, sign out
    register, sign up, signup
    permission, rights, access, privilege
    password, credential, secret
    setting, option, preference, config, configuration
    argument, arg, parameter, param, flag, option
    command, subcommand, cli, command line
    shell, terminal, console
    folder, directory, dir
    path, location
    environment, env
    variable, var
    temporary, temp, tmp
    development, dev
    production, prod, deploy
    repository, repo
    documentation, docs, manual
    application, app, program
    database, db, sql
    dependency, dep, requirement
    package, library, module
    plugin, extension, addon, add on
    executable, binary
    monorepo, workspace
    route, endpoint
    example, sample
    container, docker
    error, exception, failure, crash
    bug, issue, problem
    image, picture, photo
    url, link, address
    https, tls, ssl
    email, mail
    notification, alert, notice
    theme, appearance, dark mode
    color, colour
    license, licence
    shortcut, hotkey, keybinding, alias
    completion, autocomplete
    memory, ram
    fast, speed, faster, performance
    parallel, concurrent, simultaneous
    big, large, huge
    small, smaller, size
    several, multiple, many
    own, custom
    mac, macos, osx
    javascript, js
    typescript, ts
    postgres, postgresql
    mongo, mongodb
    vscode, vs code, visual studio code
    adicionar, criar, incluir
    apagar, excluir, remover, deletar
    mudar, alterar, trocar, modificar, editar
    ativar, habilitar, ligar
    desativar, desabilitar, desligar
    iniciar, executar, rodar
    parar, interromper, cancelar
    mostrar, exibir, listar
    buscar, procurar, pesquisar
    salvar, guardar, gravar
    pasta, diretorio
    arquivo, ficheiro
    configuracao, ajuste, preferencia, opcao
    erro, falha, problema
"""
