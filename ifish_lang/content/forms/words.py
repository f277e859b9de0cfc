"""Lists the words by which a form tells what it is for, in the languages of most of the web."""

from __future__ import annotations

import re
import unicodedata
from urllib.parse import unquote


def spaced(text: str) -> str:
    """Returns the words of a name, an address or a label, in lower case and without Latin accents."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|[\d_]+|[!-/:-@\[-`{-~]+", " ", unquote(text))
    bare = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", parted.lower()))
    return " ".join(unicodedata.normalize("NFC", bare).split())


def _words(stems: str, whole: str = "") -> re.Pattern[str]:
    """Returns a pattern for whole words, and for stems anywhere in a word. A hyphen stands for a space or none."""
    patterns = [*stems.split(), *(rf"\b{word}\b" for word in whole.split())]
    return re.compile("|".join(patterns).replace("-", " ?"))


SEARCH = _words(
    r"""(?<!\bre)search srch serch query keyword look-up (?<!be)(?<!ver)suche suchbegriff suchwort suchfeld suchtext
    suchform stichwort recherch cherche mots?-cle busca busque pesquis procur(a|e\b) palabras?-clave ricerca \bcerca
    zoek trefwoord szuka hleda hlada hledej \bkeres \bcauta pretra[zg] \btrazi \biskanje \bisci paiesk \biesko meklet
    \botsi hakusana \bsok(ord|falt|form|ning) \bsøg \bsøk \barama pencarian tim-kiem poisk
    поиск искать найти пошук шукати знайти търс претра[гж] αναζ[ηή]τ ძიება ძებნა որոն חיפוש חפש بحث جستجو تلاش खोज
    খুঁজ অনুসন্ধান தேட ค้นหา 搜索 搜尋 搜寻 查询 查詢 查找 检索 檢索 关键[词字] 關鍵[詞字] 検索 キーワード 검색""",
    "find finder finden such trouver encontrar trova vind znajdz najit sok haku hae etsi ara cari leita filter gsa cse",
)
LOGIN = _words(
    r"""\blog-in\b login \blog-on\b \bsign-in\b signin \bsign-on\b authenticat anmeld einlogg connexion se-connecter
    iniciar-sesion inicio-de-sesion iniciar-sessao inloggen aanmelden zaloguj logowanie prihlas bejelentk logga-in
    logg-inn log-ind kirjaudu dang-nhap войти вход авториз увійти вхід σύνδεση התחבר الدخول ورود เข้าสู่ระบบ
    登录 登入 登錄 ログイン 로그인""",
    "sso entrar acceder accedi giris masuk",
)
LOGOUT = _words(
    r"""log-out log-off sign-out sign-off abmeld auslogg deconne[xc] cerrar-sesion uitloggen afmelden wyloguj odhlas
    logga-ut logg-ut log-ud выход выйти 退出 登出 ログアウト 로그아웃""",
    "salir sair esci cikis",
)
# Forms with these words change something.
ACTING = _words(
    r"""subscri newsletter mailing mailchimp list-manage feedburner \bsign-up signup register\b registration
    registr(ar|at|ie|o\b) abonn suscri inscri iscri(v|z) assinar nieuwsbrief boletin prenumer zapisz odeber feliratk
    comment(s|form|aire|o)?\b komm?entar comentar guestbook feedback kontakt contact(ar|o|-us|-form)?\b enquir
    \badd-to basket checkout warenkorb panier carrito carrello carrinho koszyk kaufen bestell acheter comprar acquista
    coupon voucher promo-?code discount gutschein donat(e|ion) spenden payment paypal passw forgot upload call-back
    подпис підпис абонир рассылк регистр реєстр корзин купить заказ коммент пароль
    订阅 訂閱 注册 註冊 购买 購買 购物车 评论 留言 購読 登録 購入 カート 구독 가입 구매""",
    """cart buy pay purchase bid vote reply join save delete remove create add post publish share invite reset recover
    apply-now order-now place-order book-now reserve speichern loschen enregistrer supprimer guardar eliminar""",
)
# A field with these words asks who the visitor is, or for what the visitor has to say.
PERSONAL = _words(
    r"e-mail\b email courriel correo mail-adr captcha quantity card-number почта 邮箱 郵箱 メール 이메일",
    "mail qty pass pwd pin message",
)
SHOW = _words(r"\bshow \bdisplay anzeigen afficher mostrar показ", "go ok los view check")
