"""A classifier as Lightning's tutorials write it: four torchmetrics, the default logger and checkpoint."""

import lightning
import torch
import torchmetrics


class StockClassifier(lightning.LightningModule):
    def __init__(self, network, classes, optimizer):
        super().__init__()
        self.network, self.make_optimizer = network, optimizer
        kinds = (torchmetrics.Accuracy, torchmetrics.Precision, torchmetrics.Recall, torchmetrics.F1Score)
        metrics = torchmetrics.MetricCollection([kind("multiclass", num_classes=classes) for kind in kinds])
        self.train_metrics = metrics.clone("train_")

    def training_step(self, batch):
        logits = self.network(batch[0])
        loss = torch.nn.functional.cross_entropy(logits, batch[1])
        self.log_dict({"train_loss": loss, **self.train_metrics(logits, batch[1])})
        return loss

    def configure_optimizers(self):
        return self.make_optimizer(self.parameters())


def stock_trainer(folder, **options):
    return lightning.Trainer(
        accelerator="cpu", default_root_dir=folder, enable_progress_bar=False, enable_model_summary=False, **options
    )
