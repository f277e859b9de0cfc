"""Lists the words by which sites label people and their pages, in English and some other European languages."""

from __future__ import annotations

from .spelling import key


def _keys(words: str) -> frozenset[str]:
    return frozenset(map(key, words.split()))


TITLES = _keys("""prof professor professorin professeur profesor dr doctor mr mrs ms miss mx sir dame rev ing dipl
    rer nat habil univ phd jr sr ii iii iv msc bsc frs emeritus emerita assistant associate assoc asst dott""")
PARTICLES = _keys("van von der den de del della di da dos das du la le ten ter zu bin ibn al el")
FILLERS = _keys("the of to and for at on in by with a an our all my his her their is am i im und et des y")
HOME = _keys("""home homepage website webpage web www site personal url startseite webseite persönliche
    personnelle perso accueil pagina personale inicio""")
POSTS = _keys("professor lecturer fellow scientist associate assistant senior")
# Beside a name, these leave a title or a link the person's own.
ABOUT = (
    HOME
    | FILLERS
    | TITLES
    | POSTS
    | _keys("""page pages welcome willkommen bienvenue hi hello about me profile profil
    view visit more details read full academic official lecturer photo portrait
    here link click new own external index default main untitled document von de""")
)
PARTS = _keys("""publications publication pubs papers cv curriculum vitae resume teaching courses classes talks
    students research projects software contact photos blog news links bio biography hobbies service press
    bibliography publikationen lehre lebenslauf forschung selected recent interests list gallery posts""")
PEOPLE = _keys("""people faculty staff directory members personnel team academics professors lecturers persons
    researchers who whos roster homepages phonebook mitarbeiter mitarbeitende mitarbeiterinnen personen
    professoren annuaire membres équipe personnes enseignants chercheurs profesorado personas directorio
    medewerkers mensen persone docenti""")
ROLES = _keys("""students student postdocs postdoctoral postdoc fellows emeriti emeritus visitors visiting adjunct
    affiliates affiliated associates phd doctoral grads graduate graduates instructors scientists doktoranden
    doctorants""")
GROUPS = _keys("""group groups lab labs laboratory laboratories research centre center centres centers institutes
    units areas chairs arbeitsgruppen gruppen forschung lehrstuhl lehrstühle équipes recherche onderzoek""")
GATEWAYS = _keys("""about contact department departments organisation organization community sitemap overview school
    institute institut über kontakt""")
MENTIONS = _keys("""news course courses class classes event events seminar seminars talk talks paper papers pubs
    publication publications abstract blog tag tags author authors award awards calendar syllabus lecture
    lectures reports thesis theses admissions login aktuelles nachrichten lehre cours actualités""")
COURSES = _keys(
    "courses course classes class teaching lehre lehrveranstaltungen cours enseignement onderwijs"
)
ADVISORS = _keys("faculty professors professoren enseignants profesorado docenti")
FORMER = _keys("alumni alumnus alumna former ehemalige anciens archive old")
ONWARD = _keys("next previous prev older newer more weiter suivant siguiente volgende")
NETWORKS = _keys("""twitter linkedin facebook instagram youtube scholar dblp orcid researchgate wikipedia mastodon
    bluesky semanticscholar arxiv""")
VOCABULARY = ABOUT | PARTS | PEOPLE | ROLES | GROUPS | GATEWAYS | MENTIONS | FORMER | ONWARD | NETWORKS
