const enlarged = document.getElementById("enlarged");
for (const figure of document.querySelectorAll(".exhibit:has(img)")) {
  const image = figure.querySelector("img");
  for (const control of [image, figure.querySelector(".enlarge")]) {
    control.addEventListener("click", () => {
      enlarged.querySelector("img")?.remove();
      enlarged.append(image.cloneNode());
      enlarged.showModal();
      history.pushState({ ...history.state, enlarged: true }, "");
    });
  }
}
enlarged.addEventListener("click", () => enlarged.close());
// The enlarged figure fills the window as a new page would, so Back closes it and goes no further.
enlarged.addEventListener("close", () => history.state?.enlarged && history.back());
addEventListener("popstate", () => enlarged.close());

// The contents stand open beside the page if there is room, and are otherwise folded above it.
const contents = document.getElementById("contents");
const roomy = matchMedia("(min-width: 1200px)");
const fold = () => contents?.toggleAttribute("open", roomy.matches);
roomy.addEventListener("change", fold);
fold();

// Paper cannot be unfolded.
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("details.printed:not([open])")];
  for (const details of opened) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of opened) details.open = false;
});
