// The page is complete without this. It only adds the filter.
const form = document.getElementById("filter");
const twins = [...document.querySelectorAll(".twin")];

function filter() {
  const words = form.elements.words.value.toLowerCase().split(/\s+/);
  const verdict = form.elements.verdict.value;
  for (const twin of twins) {
    const text = twin.dataset.words.toLowerCase();
    twin.hidden = !["", twin.dataset.verdict].includes(verdict) || !words.every((word) => text.includes(word));
  }
  const shown = twins.filter((twin) => !twin.hidden).length;
  form.elements.shown.value = shown < twins.length ? `${shown} of ${twins.length} shown` : "";
}

form.hidden = twins.length < 2;
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
