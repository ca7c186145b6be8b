from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.pages import needs, render_page
from feedback import erasure
from feedback.incoming import MAX_NAME_LENGTH

SHOWN_MESSAGES = 10


class CustomerForm(forms.Form):
    customer = forms.CharField(
        max_length=MAX_NAME_LENGTH, help_text="As in their messages' customer field. Case does not matter."
    )


@needs("feedback.delete_message")
def erase_customer(request: HttpRequest) -> HttpResponse:
    """First shows what would go. Both steps are posts, so that the name stays out of addresses and logs."""
    form = CustomerForm(request.POST or None)
    customer = form.cleaned_data["customer"] if form.is_valid() else ""
    if customer and "confirmed" in request.POST:
        count = erasure.erase_customer(customer, by=request.user.get_username())
        messages.success(request, f"Messages erased: {count:,}. A job is making the models forget them.")
        return redirect("erase-customer")
    found = erasure.messages_of(customer).select_related("source").order_by("-pk")
    return render_page(
        request,
        "feedback/erase.html",
        title="Erase a customer",
        form=form,
        customer=customer,
        count=found.count() if customer else 0,
        shown=found[:SHOWN_MESSAGES] if customer else [],
    )
