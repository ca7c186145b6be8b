// Show only the options of the models that are ticked.
const kinds = document.querySelector(".kinds");

function showOptions() {
  const ticked = [...kinds.querySelectorAll(":checked")].map((input) => input.value);
  for (const option of document.querySelectorAll("[data-models]")) {
    option.hidden = !option.dataset.models.split(" ").some((name) => ticked.includes(name));
  }
}

kinds.addEventListener("change", showOptions);
showOptions();
