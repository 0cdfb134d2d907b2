// Comforts only: every page and action works without this file.
document.documentElement.classList.add('scripted');

/** Whether replacing a live part of the page would take something from under the reader's hands. */
function isInUse(live) {
  const parts = [live, document.querySelector(live.getAttribute('hx-select-oob') ?? '#live')];
  const { anchorNode, isCollapsed } = document.getSelection();
  return parts.some(
    (part) =>
      part.querySelector(':focus-visible, input:checked, details[open]') !== null ||
      (!isCollapsed && part.contains(anchorNode)) ||
      part.matches(':active'),
  );
}

document.addEventListener('htmx:beforeRequest', (event) => {
  if (event.target.id === 'live' && (document.hidden || isInUse(event.target))) event.preventDefault();
});

document.addEventListener('htmx:beforeSwap', (event) => {
  if (event.target.id === 'live' && isInUse(event.target)) event.preventDefault();
});

document.addEventListener('htmx:afterRequest', ({ detail }) => {
  document.getElementById('offline').hidden = detail.xhr.status !== 0 && detail.xhr.status < 500;
});

document.addEventListener('change', ({ target }) => {
  const all = target.form?.querySelector('[data-select-all]');
  if (!all) return;
  const boxes = [...target.form.querySelectorAll('[name=id]')];
  if (target === all) for (const box of boxes) box.checked = all.checked;
  all.checked = boxes.every((box) => box.checked);
  all.indeterminate = !all.checked && boxes.some((box) => box.checked);
});

document.addEventListener('click', ({ target }) => {
  for (const menu of document.querySelectorAll('.menu[open]')) menu.open = menu.contains(target);
});

document.addEventListener('keydown', ({ key }) => {
  const menu = document.querySelector('.menu[open]');
  if (key !== 'Escape' || menu === null) return;
  menu.open = false;
  menu.querySelector('summary').focus();
});
