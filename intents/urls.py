from django.urls import include, path

from intents.views import choosing, models, queue, review, sets

of_a_set = [
    path("", sets.labels, name="label-set"),
    path("settings/", sets.settings, name="label-set-settings"),
    path("delete/", sets.delete, name="delete-label-set"),
    path("add/", sets.define, name="define-labels"),
    path("<int:label_id>/", sets.edit_label, name="edit-label"),
    path("<int:label_id>/merge/", sets.merge, name="merge-label"),
    path("<int:label_id>/retire/", sets.retire, name="retire-label"),
    path("<int:label_id>/restore/", sets.restore, name="restore-label"),
    path("review/", review.disputes, name="review"),
    path("mistakes/", review.mistakes, name="mistakes"),
    path("agreement/", review.agreement, name="agreement"),
    path("agreement.json", review.agreement_json, name="agreement-json"),
    path("train/", models.train, name="train"),
    path("model/", models.model, name="model"),
    path("compare/", choosing.compare, name="compare"),
    path("model/choose/", choosing.choose, name="choose-model"),
    path("model/unpin/", models.unpin, name="unpin-version"),
    path("model/<int:number>/", models.model, name="model-version"),
    path("model/<int:number>/pin/", models.pin, name="pin-version"),
    path("model/<int:number>/messages/", models.held_out, name="held-out"),
]

urlpatterns = [
    path("annotate/", queue.choose_set, name="annotate"),
    path("annotate/<int:pk>/", queue.annotate, name="annotate-set"),
    path("annotate/<int:pk>/step/", queue.step, name="annotate-step"),
    path("labels/", sets.hub, name="label-sets"),
    path("labels/new/", sets.create, name="new-label-set"),
    path("labels/<int:pk>/", include(of_a_set)),
]
