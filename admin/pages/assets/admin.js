// Comforts only: every page and action works without this file.
document.documentElement.classList.add('scripted');

/** Set while a form is on its way. An update would give it a new token, and a second click would then act again. */
let isSending = false;
document.addEventListener('submit', ({ submitter }) => (isSending = submitter?.formMethod !== 'dialog'));
// A page that the browser has kept for Back holds forms that have been used.
window.addEventListener('pageshow', ({ persisted }) => persisted && isSending && location.reload());

// The second click of a double click may land on the next page, where another button can be under the pointer.
document.addEventListener('click', (event) => {
  if (event.detail > 1 && event.target.closest('button')?.form?.method === 'post') event.preventDefault();
});

// An error is about what was sent, so it goes when its field is changed.
document.addEventListener('input', ({ target }) => {
  target.removeAttribute('aria-invalid');
  target.closest('.field')?.querySelector('.error')?.remove();
});

/** Whether replacing a live part of the page would take something from under the reader's hands. */
function isInUse(live) {
  if (isSending) return true;
  const parts = [live, document.querySelector(live.getAttribute('hx-select-oob') ?? '#live')];
  const { anchorNode, isCollapsed } = document.getSelection();
  return parts.some(
    (part) =>
      part.querySelector(':focus-visible, input:checked, details[open]') !== null ||
      [...part.querySelectorAll('textarea')].some(({ value }) => value !== '') ||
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
  document.getElementById('expired').hidden = detail.xhr.status !== 403;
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
