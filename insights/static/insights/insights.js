// A choice in the filter bar, or of how to search, takes effect at once.
document.addEventListener("change", (event) => {
  if (event.target.matches(".filters select, .search [type=radio]") && event.target.form.elements.q?.value !== "") {
    event.target.form.requestSubmit();
  }
});

// Filters left blank stay out of the address.
for (const form of document.querySelectorAll(".filters form, .search")) {
  form.addEventListener("formdata", ({ formData }) => {
    const filled = [...formData].filter(([, value]) => value);
    for (const name of new Set(formData.keys())) formData.delete(name);
    for (const [name, value] of filled) formData.append(name, value);
  });
}

// Going back must not show a choice that the page does not reflect.
addEventListener("pageshow", () => document.querySelectorAll(".filters form").forEach((form) => form.reset()));

// A menu closes on a click elsewhere, or on Escape.
function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));
