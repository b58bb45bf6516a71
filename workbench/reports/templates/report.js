// The address holds either the filters, as #verdict=refuted&words=sun, or one claim, which no filter then hides.
const form = document.querySelector("form"), cards = [...document.querySelectorAll("article.wb-card")];
const keys = ["verdict", "game", "analysis"], fields = [...keys, "words"];
const plain = text => text.normalize("NFKC").replace(/[\u2010-\u2015]/g, "-").toLowerCase();
function filter() {
  const words = plain(form.words.value).split(/\s+/), chosen = fields.filter(key => form[key].value.trim());
  for (const card of cards) {
    card.words ??= plain(card.textContent);
    card.hidden = keys.some(key => form[key].value && form[key].value !== card.dataset[key]) || !words.every(word => card.words.includes(word));
  }
  for (const section of document.querySelectorAll("section")) section.hidden = !section.querySelector(".wb-card:not([hidden])");
  const filters = chosen.map(key => `${key}: ${form[key].value.trim()}`).join(", ");
  form.shown.value = `${cards.filter(card => !card.hidden).length} of ${cards.length} shown${filters && `, filtered by ${filters}`}`;
  return new URLSearchParams(chosen.map(key => [key, form[key].value]));
}
function follow() {
  const hash = location.hash.slice(1), wanted = new URLSearchParams(hash);
  for (const key of fields) form[key].value = wanted.get(key) ?? "";
  filter();
  document.getElementById(hash.includes("=") ? "claims" : decodeURIComponent(hash))?.scrollIntoView();
}
form.oninput = event => {
  const isTyping = event.target.name === "words" && location.hash.includes("words=");
  history[isTyping ? "replaceState" : "pushState"](null, "", `#${filter().toString() || "claims"}`);
};
form.onsubmit = () => false;
onhashchange = follow;
follow();
