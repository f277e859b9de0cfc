"""Lists given names and their familiar forms."""

from __future__ import annotations

# Each group has the formal names before the colon.
_GROUPS = """
abigail: abby abbie gail; abraham: abe; albert: al bert; alan allan allen: al; alfred: al alf fred;
alexander aleksandr alexandre: alex alec sandy sasha xander; alexandra: alex sandra sandy sasha lexi;
alejandro: alex; amanda: mandy; andrew: andy drew; andreas: andi andy; angela: angie; anthony antonio: tony toni;
ann anne anna: annie; arthur: art; barbara: barb babs; benjamin: ben benny; bernard: bernie;
catherine katherine kathryn katharine kathleen katharina: kate katie kathy cathy kat cat kay kit cate;
charles: charlie chuck chas; charlotte: lottie charlie; christopher: chris kit; christine christina: chris tina;
cynthia: cindy; daniel: dan danny; david: dave davy; deborah debra: deb debbie; dmitri dmitry: dima;
donald: don; dorothy: dot dottie dolly; douglas: doug; edward edwin edmund: ed eddie ted ned teddy;
ekaterina: katya katia; eleanor: ellie nell nora; elizabeth elisabeth: liz lizzie beth betty betsy eliza lisa libby;
eugene: gene; florence: flo; frances: fran frankie; francis: frank fran; francisco: paco pancho;
frederick frederic: fred freddie; friedrich: fritz; gabriel: gabe; gerald gerard: gerry jerry; giuseppe: beppe;
gregory: greg; harold: hal harry; helen: nell; henry: hank harry hal; isaac: ike; isabel isabella: bella izzy;
jacob: jake; jacqueline: jackie; james: jim jimmy jamie; jeffrey geoffrey: jeff geoff; jennifer: jen jenny;
jerome jeremy: jerry; jessica: jess jessie; johannes johann: hans hannes; john: jack johnny; jonathan: jon jonny;
jose: pepe; joseph josef: joe joey; josephine joanna joanne: jo josie; joshua: josh; judith: judy;
kenneth: ken kenny; kimberly: kim; lawrence laurence: larry; leonard: len lenny leo; louis: lou;
margaret: maggie meg peggy peg marge greta; martin: marty; mary: molly polly; matthew: matt; maximilian: max;
melissa: mel missy; michael: mike mick mickey; mikhail: misha; natalia: natasha;
nathan nathaniel: nate nat; nicholas nicolas: nick nico; nikolaus: klaus; oliver: ollie; olivia: liv; pamela: pam;
patricia: pat patty trish tricia; patrick: pat paddy; peter: pete; philip phillip: phil; raymond: ray;
rebecca: becky becca; richard: dick rick rich richie ricky; robert: bob rob bobby robbie bert; roberta: bobbie;
ronald: ron ronnie; samuel: sam sammy; samantha: sam; sandra: sandy; sarah sara: sally; stephanie: steph;
stephen steven: steve; susan susanna suzanne: sue susie suzy; theodore: ted theo teddy;
theresa teresa: terry tess; terence: terry; thomas: tom tommy; timothy: tim; valerie: val; victor: vic;
victoria: vicky vicki tori; vincent: vince; virginia: ginny; vladimir: vlad volodya; walter: walt wally;
william: bill will billy willy liam; zachary: zach zack
"""


def nickname_pairs() -> list[tuple[str, str]]:
    """Returns each formal name with each of its familiar forms."""
    groups = (group.split(":") for group in _GROUPS.split(";"))
    return [(name, nick) for names, nicks in groups for name in names.split() for nick in nicks.split()]
